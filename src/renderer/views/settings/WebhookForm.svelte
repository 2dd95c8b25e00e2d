<script lang="ts">
  import { messageOf } from '../../../core/log/text.ts';
  import Panel from '../../components/Panel.svelte';
  import { request } from '../../lib/backend.ts';
  import { settings } from '../../lib/settings.svelte.ts';

  const { saved }: { saved: string } = $props();
  let address = $derived(saved);
  let outcome = $state({ text: '', isBad: false });
  let isBusy = $state(false);

  async function tell(action: Promise<void>, text: string): Promise<void> {
    isBusy = true;
    outcome = await action.then(
      () => ({ text, isBad: false }),
      (error: unknown) => ({ text: messageOf(error), isBad: true }),
    );
    isBusy = false;
  }

  /** An address that works is saved, since whoever has tested it means to use it. */
  async function test(): Promise<void> {
    const webhook = address.trim();
    await request('testWebhook', webhook);
    await settings.change({ webhook });
  }

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    const webhook = address.trim();
    void tell(settings.change({ webhook }), webhook ? 'Saved.' : 'Removed.');
  }
</script>

<Panel title="Messages">
  <p class="soft">
    While the app is open, it tells this webhook of stalls, failures and ends. Slack, Discord, ntfy
    and plain JSON work.
  </p>
  <form {onsubmit}>
    <input
      class="code"
      type="password"
      aria-label="Webhook"
      placeholder="https://ntfy.sh/my-topic"
      autocomplete="off"
      bind:value={address}
    />
    <button disabled={address.trim() === saved}>Save</button>
    <button
      type="button"
      disabled={!address.trim()}
      aria-disabled={isBusy}
      onclick={() =>
        isBusy || tell(test(), 'A test message was delivered, and the address is saved.')}
    >
      Send a test
    </button>
  </form>
  <p role="status" class={outcome.isBad && !isBusy ? 'problem' : 'soft'}>
    {isBusy ? 'Working…' : outcome.text}
  </p>
</Panel>

<style>
  form {
    display: flex;
    gap: 8px;
  }
  input {
    flex: 1;
    min-width: 0;
  }
  p:empty {
    margin-top: -10px;
  }
</style>
