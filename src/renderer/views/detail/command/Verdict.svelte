<script lang="ts">
  import type { Activity } from '../../../../core/snapshot/activity.ts';
  import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../../core/verdict/state.ts';
  import { formatGrid, formatShare, formatUsualTime } from '../../../../core/words/activity.ts';
  import {
    formatBytes,
    formatCount,
    formatDuration,
    UNKNOWN,
  } from '../../../../core/words/format.ts';
  import { shortKernelName } from '../../../../core/words/kernel-names.ts';
  import Figures from '../Figures.svelte';

  const { run, activity, isHeadline }: { run: Snapshot; activity: Activity; isHeadline: boolean } =
    $props();

  const { busyShare, recent, complete, running, latest } = $derived(activity);
  const amount = $derived(
    run.done === null ? 'On the GPU' : `${formatShare(recent?.busyShare ?? busyShare ?? 0)} busy`,
  );
  const atLeast = (text: string): string => (complete || text === UNKNOWN ? text : `≥ ${text}`);
</script>

<section class="card headline digits" aria-label="Verdict">
  {#if isHeadline}<Figures
      {amount}
      figures={[
        ['Launches', atLeast(formatCount(activity.launched))],
        ['Copied', atLeast(formatBytes(activity.copiedBytes))],
        ['Elapsed', formatDuration(run.elapsedSeconds)],
      ]}
    />{/if}
  <p class="soft">
    {#if !isHeadline && !run.progress}<b>{formatDuration(run.elapsedSeconds)} elapsed</b>{/if}
    {activity.summary}
    {#if !activity.idle || recent?.bottleneck === 'throttled'}{recent?.whySlow}{/if}
  </p>
  {#each running as kernel, index (index)}
    <div class="kernel">
      <p class="now">
        <span class="caption">{kernel.rank === null ? 'Running' : `Rank ${kernel.rank}`}</span>
        <code class="clip" title={kernel.name}>{kernel.label}</code>
        <span class="soft">
          {kernel.grid ? `${formatGrid(kernel.grid)} · ` : ''}{formatDuration(
            kernel.ageSeconds,
          )}{formatUsualTime(kernel)}
        </span>
      </p>
      {#if kernel.whyNoBar}<p class="caption">No bar. {kernel.whyNoBar}</p>{/if}
    </div>
  {:else}
    {#if latest && isLive(run.state)}
      <p class="kernel now">
        <span class="caption">Latest launch</span>
        <code class="clip" title={latest}>{shortKernelName(latest)}</code>
      </p>
    {/if}
  {/each}
</section>

<style>
  b {
    margin-right: 8px;
    color: var(--text);
    font-weight: 600;
  }
  .kernel {
    padding-top: 10px;
    border-top: 1px solid var(--line);
  }
  .now {
    display: flex;
    align-items: baseline;
    gap: 12px;
    white-space: nowrap;
  }
  code {
    flex: 1;
  }
</style>
