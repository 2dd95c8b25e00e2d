<script lang="ts">
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../core/verdict/state.ts';
  import { formatOverrun } from '../../../core/words/jobs.ts';
  import { formatLeak, LEAK_ADVICE } from '../../../core/words/memory.ts';
  import { formatTrend, formatValue } from '../../../core/words/values.ts';
  import Banner from '../../components/Banner.svelte';

  const { run }: { run: Snapshot } = $props();
</script>

{#if run.job?.reason}
  <Banner tone="failed">
    <strong>Slurm gives the reason: {run.job.reason}</strong> ({run.job.state}).
  </Banner>
{/if}
{#if run.state === 'disconnected' && run.place}
  <Banner>
    The link to {run.place} is down. The job may well be running: these are its last known figures, and
    the rest will follow when the link is back.
  </Banner>
{:else if run.state === 'lost' && !run.job?.reason && !run.isCopy}
  <Banner tone="failed">
    The program is gone or silent, and left no end line. It may have been killed, or cut off from
    the disk. The run comes back if its log grows again.
  </Banner>
{/if}
{#if isLive(run.state) && !run.stall && !run.quiet && !run.error && run.ranks?.holdup}
  <Banner><p>{run.ranks.holdup.summary}.</p></Banner>
{:else if run.ranks?.late}
  <Banner tone="stalled"><p><strong>{run.ranks.late.summary}.</strong></p></Banner>
{/if}
{#if run.brokenValues.length > 0}
  <Banner tone="failed">
    {#each run.brokenValues as words (words)}<p>{words}</p>{/each}
  </Banner>
{:else if formatTrend(run.convergence)}
  <Banner tone="stalled">
    <strong>{formatTrend(run.convergence)}</strong>, and at this rate will not reach {formatValue(
      run.convergence?.target ?? 0,
    )}.
  </Banner>
{/if}
{#if formatLeak(run.memory)}
  <Banner tone="stalled">
    <p><strong>{formatLeak(run.memory)}</strong></p>
    <p>{LEAK_ADVICE}</p>
  </Banner>
{/if}
{#if run.job?.overrunSeconds}
  <Banner tone="stalled">
    <p><strong>It is {formatOverrun(run.job)}.</strong></p>
    <p>Save a checkpoint in time, or ask an administrator to raise the job’s limit.</p>
  </Banner>
{/if}
{#if run.notes.length > 0 || run.warnings.length > 0}
  <Banner>
    {#each [...run.notes, ...run.warnings] as note, index (index)}<p>{note}</p>{/each}
    {#if run.skippedLines > 0}<p>Broken lines skipped in the log: {run.skippedLines}.</p>{/if}
  </Banner>
{/if}

<style>
  strong {
    font-weight: 600;
  }
</style>
