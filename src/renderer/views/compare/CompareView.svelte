<script lang="ts">
  import ArrowLeft from '@lucide/svelte/icons/arrow-left';
  import type { Detail, Span } from '../../../core/snapshot/detail.ts';
  import { isJobRow, type Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { hasEnded } from '../../../core/verdict/state.ts';
  import { countOf } from '../../../core/snapshot/progress.ts';
  import { formatCompact, formatRate } from '../../../core/words/format.ts';
  import { formatValue, valuesInOrder } from '../../../core/words/values.ts';
  import { formatGibibytes, inGibibytes } from '../../../core/words/memory.ts';
  import Panel from '../../components/Panel.svelte';
  import { isShortcut } from '../../lib/keys.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { SERIES } from '../../lib/series.ts';
  import { goBack, view } from '../../lib/view.ts';
  import UsageChart from '../detail/command/UsageChart.svelte';
  import { followedDetails } from '../detail/followed-detail.svelte.ts';
  import { scaleFor } from '../detail/scale.ts';
  import TimeChart from '../detail/TimeChart.svelte';
  import { spanOf, zoomAfter } from '../detail/zoom.ts';
  import Legend from './Legend.svelte';

  type Values = (number | null)[];

  let zoom = $state.raw<Span | null>(null);
  const compared = $derived(view.comparedIds.flatMap((id) => runs.byId.get(id) ?? []));
  // A job of ranks has no log of its own, so its first rank's curves stand for it.
  const drawnOf = (run: Snapshot): Snapshot =>
    (isJobRow(run) &&
      runs.inside(run.id).sort((a, b) => (a.rank?.index ?? 0) - (b.rank?.index ?? 0))[0]) ||
    run;
  const drawn = $derived(compared.map(drawnOf));
  const drawnIds = $derived(drawn.map(({ id }) => id).join('\n'));
  const seconds = $derived(Math.max(1, ...drawn.map((run) => Math.ceil(run.elapsedSeconds ?? 0))));
  const mayChange = $derived(drawn.some(({ state }) => !hasEnded(state)));

  const followed = followedDetails(
    () => drawnIds.split('\n').map((id) => ({ id, zoom: zoom ?? [0, seconds], otherId: null })),
    () => mayChange,
  );
  const details = $derived(followed.current.length === drawn.length ? followed.current : []);
  const axis = $derived({ times: details.find(Boolean)?.times ?? [], stalls: [], phases: [] });
  const curvesOf = (
    pick: (detail: Detail, run: Snapshot | undefined) => Values | undefined,
  ): Values[] =>
    details.map((detail, at) => (detail && pick(detail, drawn[at])) ?? axis.times.map(() => null));

  const inPercent = $derived(drawn.every((run) => Number(countOf(run).total) > 0));
  const charts = $derived([
    ...[...new Set(drawn.flatMap((run) => valuesInOrder(run).map(([name]) => name)))].map(
      (title) => {
        const curves = curvesOf(({ values }) => values.find(({ name }) => name === title)?.value);
        return {
          title,
          curves,
          format: formatValue,
          scale: scaleFor(curves.flat()),
          isSparse: true,
        };
      },
    ),
    {
      title: 'Progress',
      curves: curvesOf(({ curve }, run) =>
        curve.done.map((done) =>
          done === null || !inPercent ? done : (done / Number(run && countOf(run).total)) * 100,
        ),
      ),
      format: (value: number) =>
        inPercent ? `${Math.floor(value * 10) / 10}%` : formatCompact(value),
      top: inPercent && !zoom ? 100 : null,
    },
    { title: 'Rate', curves: curvesOf(({ curve }) => curve.rate), format: formatRate },
    ...(details.some((detail) => detail?.memory)
      ? [
          {
            title: 'GPU memory',
            curves: curvesOf(({ memory }) => memory?.bytes.map(inGibibytes)),
            format: formatGibibytes,
          },
        ]
      : []),
  ]);

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === 'Escape' && isShortcut(event)) goBack();
    zoom = zoomAfter(event, zoom, axis.times);
  }
</script>

<svelte:window {onkeydown} />

<div class="title">
  <button class="quiet" aria-label="Back to the runs" onclick={goBack}>
    <ArrowLeft size={17} />
  </button>
  <h1>{compared.length} runs compared</h1>
</div>
<Legend {compared} />
{#if axis.times.length > 0}
  <Panel title="From each run’s start">
    {#snippet tools()}
      {#if zoom}
        <button class="small" onclick={() => (zoom = null)}>Show all</button>
      {:else}
        <span class="caption">Drag to zoom</span>
      {/if}
    {/snippet}
    <div class="charts">
      {#each charts as { curves: [values = [], ...rivals], ...chart }, at (`${at} ${chart.title} ${'scale' in chart && chart.scale} ${rivals.length}`)}
        <TimeChart
          {...chart}
          detail={axis}
          {values}
          {rivals}
          height={180}
          onzoom={(span) => (zoom = spanOf(span))}
        />
      {/each}
    </div>
    {#if details.some((detail) => detail?.usage)}
      <div class="charts">
        {#each details as detail, at (at)}
          {#if detail?.usage}
            <UsageChart
              letter={SERIES[at]?.letter}
              {axis}
              usage={detail.usage}
              onzoom={(span) => (zoom = spanOf(span))}
            />
          {/if}
        {/each}
      </div>
    {/if}
    {#if compared.some(isJobRow)}
      <p class="soft">The curves of a job of ranks are those of its first rank.</p>
    {/if}
  </Panel>
{/if}

<style>
  .title {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
    margin-left: -8px;
  }
</style>
