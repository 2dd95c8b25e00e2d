<script lang="ts">
  import { messageOf } from '../../../core/log/text.ts';
  import Banner from '../../components/Banner.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import { onAction } from '../../lib/actions.ts';
  import { settings } from '../../lib/settings.svelte.ts';

  const BLANK = { name: '', dir: '', via: '' };

  let dialog: Dialog;
  let host = $state({ ...BLANK });
  let refusal = $state<string | null>(null);

  async function add(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    try {
      await settings.change({ hosts: [...(settings.state?.preferences.hosts ?? []), { ...host }] });
      host = { ...BLANK };
      dialog.close();
    } catch (error) {
      refusal = messageOf(error);
    }
  }

  onAction('host', () => {
    refusal = null;
    dialog.open();
  });
</script>

<Dialog bind:this={dialog} title="Add a host" width={520}>
  <form class="fields" onsubmit={add}>
    <label>
      Host, as you name it to ssh
      <input
        class="code"
        placeholder="me@login.example.org"
        spellcheck="false"
        bind:value={host.name}
      />
    </label>
    <label>
      Its folder of logs, if not the usual one
      <input
        class="code"
        placeholder="~/.local/state/warpwatch/runs"
        spellcheck="false"
        bind:value={host.dir}
      />
    </label>
    <label>
      A command that gives a shell there, if not ssh
      <input
        class="code"
        placeholder="kubectl exec -i trainer -- sh"
        spellcheck="false"
        bind:value={host.via}
      />
    </label>
    <p class="soft">It uses your ssh configuration and keys. The host needs nothing installed.</p>
    {#if refusal}<Banner tone="failed">{refusal}</Banner>{/if}
    <div class="buttons">
      <button type="button" onclick={() => dialog.close()}>Close</button>
      <button class="primary">Add</button>
    </div>
  </form>
</Dialog>
