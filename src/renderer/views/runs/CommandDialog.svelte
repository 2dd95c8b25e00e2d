<script lang="ts">
  import { tick } from 'svelte';
  import { masksIn, withSecrets } from '../../../core/log/masked-command.ts';
  import { messageOf } from '../../../core/log/text.ts';
  import Banner from '../../components/Banner.svelte';
  import CodeField from '../../components/CodeField.svelte';
  import Dialog from '../../components/Dialog.svelte';
  import { onAction } from '../../lib/actions.ts';
  import { request } from '../../lib/backend.ts';
  import { command } from '../../lib/forms.ts';
  import { openRun } from '../../lib/view.ts';
  import { outputColumns } from '../detail/command/output-size.ts';

  let dialog: Dialog;
  let form: HTMLFormElement;
  let refusal = $state<string | null>(null);
  let isStarting = false;
  /** Not in `command`, which is kept in the page's storage. */
  let secrets = $state<string[]>([]);
  const masks = $derived(masksIn(command.line));
  const shell = navigator.userAgent.includes('Windows') ? 'cmd' : 'posix';

  async function run(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (isStarting) return;
    isStarting = true;
    try {
      const line = withSecrets(command.line, secrets, shell);
      const id = await request('exec', { ...command, line, columns: outputColumns() });
      secrets = [];
      dialog.close();
      openRun(id);
    } catch (error) {
      refusal = messageOf(error);
    }
    isStarting = false;
  }

  onAction('command', () => {
    [refusal, secrets] = [null, []];
    dialog.open();
    // So that typing replaces the last command.
    void tick().then(() => form.querySelector('input')?.select());
  });

  async function chooseFolder(): Promise<void> {
    command.folder = (await request('chooseFolder', null)) ?? command.folder;
  }
</script>

<Dialog bind:this={dialog} title="Run a command" width={520}>
  <form bind:this={form} class="fields" onsubmit={run}>
    <CodeField label="Command" example="python train.py" bind:value={command.line} />
    {#each masks as { name }, i (i)}
      <label>
        Value for {name}
        <input type="password" autocomplete="off" required bind:value={secrets[i]} />
      </label>
    {/each}
    {#if masks.length > 0}
      <p class="soft">A log keeps no secrets, so each *** needs its value again.</p>
    {/if}
    <div class="folder">
      <CodeField label="In folder" example="~" bind:value={command.folder} />
      <button type="button" onclick={chooseFolder}>Choose…</button>
    </div>
    <label class="choice">
      <input type="checkbox" bind:checked={command.blocks} />
      Show a bar inside each long kernel. This can slow the job.
    </label>
    <p class="soft">
      It runs in your own shell, with your aliases, and needs no change. It goes on if you close
      Warpwatch.
    </p>
    {#if refusal}<Banner tone="failed">{refusal}</Banner>{/if}
    <div class="buttons">
      <button type="button" onclick={() => dialog.close()}>Close</button>
      <button class="primary">Run</button>
    </div>
  </form>
</Dialog>

<style>
  .folder {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    align-items: end;
    gap: 8px;
  }
</style>
