<script lang="ts">
  import { fractionOf, type Snapshot } from '../../core/snapshot/snapshot.ts';
  import { formatProgress } from '../../core/words/format.ts';

  const { run, height = 8 }: { run: Snapshot; height?: number } = $props();
  const fraction = $derived(fractionOf(run));
</script>

<!-- No transition: the bar shows the count that is known, never one on the way to it. -->
<div
  class={['track', { unknown: fraction === null }]}
  data-state={run.state}
  style:height="{height}px"
  role="progressbar"
  aria-label="Progress of {run.name}"
  aria-valuenow={run.percent}
  aria-valuetext={formatProgress(run)}
>
  <div class="fill" style:transform="translateX({((fraction ?? 0) - 1) * 100}%)"></div>
</div>

<style>
  .track {
    overflow: hidden;
    border-radius: 4px;
    background: var(--track);
    contain: strict;
  }
  .unknown {
    background: repeating-linear-gradient(90deg, var(--track) 0 8px, transparent 8px 12px);
  }
  .fill {
    height: 100%;
    background: var(--fill);
  }
</style>
