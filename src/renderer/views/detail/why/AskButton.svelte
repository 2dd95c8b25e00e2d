<script lang="ts">
  import Crosshair from '@lucide/svelte/icons/crosshair';
  import type { Asking } from './asking.svelte.ts';

  const { asking, isStalled }: { asking: Asking; isStalled: boolean } = $props();
  const { why, isLooking } = $derived(asking);
</script>

{#if asking.mayAsk}
  <button
    class={{ primary: isStalled && !why }}
    title="Shows what it does or waits for, and at which line. The job stays alive."
    aria-disabled={isLooking}
    onclick={() => asking.ask(false)}
  >
    <Crosshair size={14} />{isLooking ? 'Looking…' : why ? 'Look again' : 'Where is it stuck?'}
  </button>
{/if}
