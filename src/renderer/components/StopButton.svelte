<script lang="ts">
  import type { Snapshot } from '../../core/snapshot/snapshot.ts';
  import { hasEnded } from '../../core/verdict/state.ts';
  import { attempt } from '../lib/alert.svelte.ts';
  import { request } from '../lib/backend.ts';

  // A kernel that listens stops long before this, and a double click cannot kill anything.
  const FORCE_AFTER_MS = 1000;

  const { run, small = false }: { run: Snapshot; small?: boolean } = $props();
  const cancelling = $derived(run.state === 'cancelling');
  let ignored = $state(false);

  $effect(() => {
    ignored = false;
    if (!cancelling) return;
    const timer = setTimeout(() => (ignored = true), FORCE_AFTER_MS);
    return () => clearTimeout(timer);
  });

  const force = $derived(run.canForceStop && (ignored || run.state === 'lost'));

  function stop(event: MouseEvent): void {
    event.stopPropagation();
    if (force || !cancelling) void attempt(request(force ? 'forceStop' : 'cancel', run.id));
  }
</script>

{#if !hasEnded(run.state) && run.state !== 'disconnected' && (force || run.state !== 'lost')}
  <!-- Not `disabled`, which would drop the keyboard's focus just before Force stop appears. -->
  <button class={{ small, danger: force }} aria-disabled={cancelling && !force} onclick={stop}>
    {force ? 'Force stop' : 'Cancel'}
  </button>
{/if}
