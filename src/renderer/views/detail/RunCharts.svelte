<script lang="ts">
  import { sensorsOf } from '../../../core/gpu/sensors.ts';
  import type { Curve, Detail, Span } from '../../../core/snapshot/detail.ts';
  import { countOf } from '../../../core/snapshot/progress.ts';
  import { isJobRow, type Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../core/verdict/state.ts';
  import { formatComparison } from '../../../core/words/comparison.ts';
  import { formatCompact, formatMoment, formatRate } from '../../../core/words/format.ts';
  import { formatGibibytes, formatMemory, inGibibytes } from '../../../core/words/memory.ts';
  import Panel from '../../components/Panel.svelte';
  import SensorFacts from '../../components/SensorFacts.svelte';
  import { machine } from '../../lib/machine.svelte.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import GpuTimeline from './command/GpuTimeline.svelte';
  import OverlayChoice from './OverlayChoice.svelte';
  import SensorCharts from './SensorCharts.svelte';
  import TimeChart from './TimeChart.svelte';
  import ValueCharts from './ValueCharts.svelte';
  import { spanOf, zoomAfter } from './zoom.ts';

  interface Props {
    run: Snapshot;
    detail: Detail;
    zoom: Span | null;
    otherId: string | null;
  }
  let { run, detail, zoom = $bindable(), otherId = $bindable() }: Props = $props();

  const other = $derived(runs.byId.get(otherId ?? ''));
  const cards = $derived([...machine.sensors, ...runs.hosts.flatMap(({ gpus }) => gpus ?? [])]);
  const card = $derived(isLive(run.state) ? sensorsOf(cards, run.deviceUuid) : null);
  const total = $derived(Number(countOf(run).total));
  const otherTotal = $derived(Number(other && countOf(other).total));
  const inPercent = $derived(total > 0 && (!otherId || otherTotal > 0));

  const progress = ({ done }: Curve, of: number): Curve['done'] =>
    inPercent ? done.map((count) => (count === null ? null : (count / of) * 100)) : done;

  const zoomTo = (span: Span): void => void (zoom = spanOf(span));

  function onkeydown(event: KeyboardEvent): void {
    zoom = zoomAfter(event, zoom, detail.times);
  }
</script>

<svelte:window {onkeydown} />

<Panel title="Over time">
  {#snippet tools()}
    {#if zoom}
      <button class="small" onclick={() => (zoom = null)}>
        {isLive(run.state) ? 'Back to live' : 'Show all'}
      </button>
    {:else}
      <span class="caption">Drag to zoom</span>
    {/if}
    {#if !isJobRow(run) && (!detail.timeline || run.progress || detail.values.length > 0)}
      <OverlayChoice {run} bind:otherId />
    {/if}
  {/snippet}
  {#if detail.values.length > 0}
    <div class="charts"><ValueCharts {run} {detail} onzoom={zoomTo} /></div>
  {/if}
  {#if detail.timeline && (detail.usage || run.activity?.verdict === 'worked')}
    <GpuTimeline {detail} timeline={detail.timeline} onzoom={zoomTo} />
  {/if}
  {#if detail.memory}
    <TimeChart
      title="GPU memory"
      {detail}
      values={detail.memory.bytes.map(inGibibytes)}
      format={formatGibibytes}
      latest={run.memory ? formatMemory(run.memory) : ''}
      top={1.05 * (inGibibytes(detail.memory.limitBytes) ?? 0)}
      goal={inGibibytes(detail.memory.limitBytes)}
      height={110}
      onzoom={zoomTo}
    />
  {/if}
  {#if countOf(run).unit !== 'launches' || !detail.timeline || isJobRow(run)}
    <div class="charts">
      <TimeChart
        title="Progress"
        {detail}
        values={progress(detail.curve, total)}
        others={detail.other && progress(detail.other, otherTotal)}
        format={(value) => (inPercent ? `${Math.floor(value * 10) / 10}%` : formatCompact(value))}
        top={inPercent && !zoom ? 100 : null}
        onzoom={zoomTo}
      />
      <TimeChart
        title="Rate"
        {detail}
        values={detail.curve.rate}
        others={detail.other?.rate ?? null}
        format={formatRate}
        onzoom={zoomTo}
      />
    </div>
  {/if}
  {#if detail.sensors}
    <div class="charts">
      <SensorCharts {detail} sensors={detail.sensors} startedAt={run.startedAt} onzoom={zoomTo} />
    </div>
  {/if}
  {#if detail.chartedRanks && detail.chartedRanks < runs.inside(run.id).length}
    <p class="soft">Progress and rate are scaled up from {detail.chartedRanks} of its ranks.</p>
  {/if}
  {#if other || card}
    <div class="foot">
      <p class="soft digits">
        {other
          ? `Dashed: ${other.name} of ${formatMoment(other.startedAt) ?? other.id}, ${formatComparison(run, other)}.`
          : ''}
      </p>
      {#if card}<SensorFacts {card} />{/if}
    </div>
  {/if}
</Panel>

<style>
  .foot {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    justify-content: space-between;
    gap: 6px;
    overflow-x: auto;
  }
</style>
