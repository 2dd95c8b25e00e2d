<script lang="ts">
  import { MediaQuery } from 'svelte/reactivity';
  import { countOf } from '../../../core/snapshot/progress.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../core/verdict/state.ts';
  import { formatEnd } from '../../../core/words/dates.ts';
  import {
    formatAmount,
    formatDuration,
    formatEta,
    formatEtaRange,
    formatCounts,
    formatPart,
    formatPartLeft,
    formatRateOf,
    formatStage,
    capital,
  } from '../../../core/words/format.ts';
  import { formatRanks } from '../../../core/words/jobs.ts';
  import { formatValue, valuesInOrder } from '../../../core/words/values.ts';
  import ProgressBar from '../../components/ProgressBar.svelte';
  import { now } from '../../lib/backend.ts';
  import Figures from './Figures.svelte';

  const { run }: { run: Snapshot } = $props();
  const isWide = new MediaQuery('width >= 1000px');
  const figures = $derived<[string, string][]>([
    ...valuesInOrder(run)
      .slice(0, isWide.current ? 3 : 1)
      .map(([name, value]): [string, string] => [name, formatValue(value)]),
    ['Rate', formatRateOf(run)],
    ['Elapsed', formatDuration(run.elapsedSeconds)],
    ...(isLive(run.state) ? [['ETA', formatEta(run.etaSeconds)] as [string, string]] : []),
  ]);
  const { stillSeconds } = $derived(countOf(run));
  const part = $derived(run.percent === null ? formatPart(run.progress) : '');
  const range = $derived(formatEtaRange(run));
  const end = $derived(formatEnd(run.etaSeconds, now()));
  const remarks = $derived([
    ...(stillSeconds === null
      ? []
      : [`Last change ${stillSeconds < 1 ? 'just now' : `${formatDuration(stillSeconds)} ago`}`]),
    ...(formatPartLeft(run) ? [formatPartLeft(run)] : []),
    ...(range ? [`Likely ${range} left`] : []),
    ...(end ? [`Ends about ${end}`] : []),
  ]);
</script>

<section class="card headline digits" aria-label="Progress">
  <Figures amount={capital(part) || formatAmount(run)} {figures} />
  <ProgressBar {run} height={14} />
  <div class="under soft">
    <p class="clip">
      {[
        formatCounts(run),
        isLive(run.state) &&
          (run.phase ??
            (formatStage(run) || (run.progress?.scope !== 'stage' && run.progress?.name))),
        run.ranks &&
          formatRanks({
            ...run.ranks,
            late: null,
            straggler: run.ranks.late ? null : run.ranks.straggler,
          }),
      ]
        .filter(Boolean)
        .join(' · ')}
    </p>
    <p class="clip">{remarks.join(' · ')}</p>
  </div>
</section>

<style>
  .under {
    display: flex;
    flex-wrap: wrap;
    gap: 0 16px;
    align-items: end;
    justify-content: space-between;
  }
</style>
