<script lang="ts">
  import type { Snapshot } from '../../core/snapshot/snapshot.ts';
  import { hasEnded } from '../../core/verdict/state.ts';
  import { attempt } from '../lib/alert.svelte.ts';
  import { can, request } from '../lib/backend.ts';
  import { handsFocusOn } from '../lib/focus.ts';

  // A kernel that listens stops long before this, and a double click cannot kill anything.
  const FORCE_AFTER_MS = 1000;

  const { run, small = false }: { run: Snapshot; small?: boolean } = $props();
  const cancelling = $derived(run.state === 'cancelling');
  let ignored = $state(false);
  let isSending = $state(false);

  $effect(() => {
    ignored = false;
    if (!cancelling) return;
    const timer = setTimeout(() => (ignored = true), FORCE_AFTER_MS);
    return () => clearTimeout(timer);
  });

  const force = $derived(can('forceStop') && run.canForceStop && (ignored || run.state === 'lost'));

  async function stop(event: MouseEvent): Promise<void> {
    event.stopPropagation();
    if (isSending || (cancelling && !force)) return;
    isSending = true;
    await attempt(request(force ? 'forceStop' : 'cancel', run.id));
    isSending = false;
  }
</script>

{#if can('cancel') && !hasEnded(run.state) && run.state !== 'disconnected' && (force || run.state !== 'lost')}
  <!-- Not `disabled`, which would drop the keyboard's focus just before Force stop appears. -->
  <button
    class={{ small, danger: force }}
    aria-disabled={isSending || (cancelling && !force)}
    onclick={stop}
    {@attach handsFocusOn}
  >
    {force ? 'Force stop' : isSending ? 'Sending…' : 'Cancel'}
  </button>
{/if}
