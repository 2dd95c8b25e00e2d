<script lang="ts">
  import { innerHeight } from 'svelte/reactivity/window';
  import uPlot from 'uplot';
  import { clamp } from '../../../core/clamp.ts';
  import type { Detail, Span } from '../../../core/snapshot/detail.ts';
  import { formatDuration, UNKNOWN } from '../../../core/words/format.ts';
  import Chart from '../../components/Chart.svelte';
  import { colorOf } from '../../lib/colors.ts';
  import { SERIES } from '../../lib/series.ts';

  type Values = (number | null)[];
  interface Props {
    title: string;
    detail: Pick<Detail, 'times' | 'stalls' | 'phases'>;
    values: Values;
    others?: Values | null;
    /** In a comparison: the curves of its further runs. */
    rivals?: Values[];
    /** Areas that are stacked in place of the curve, the lowest first. */
    layers?: { name: string; color: string; values: Values }[];
    format: (value: number) => string;
    /** The top of the scale while nothing is zoomed. */
    top?: number | null;
    /** For a value: its latest in words, its spikes, when it was no number, and its target. */
    latest?: string;
    range?: { low: Values; high: Values } | null;
    isSparse?: boolean;
    marks?: number[];
    goal?: number | null;
    scale?: 'from zero' | 'fitted' | 'log';
    /** In a window of the usual size. */
    height?: number;
    /** With this, times are those of day. */
    startedAt?: string | null;
    onzoom: (span: Span) => void;
  }
  const {
    title,
    detail,
    values,
    others = null,
    rivals = [],
    layers = [],
    format,
    top = null,
    latest = '',
    range = null,
    isSparse = false,
    marks = [],
    goal = null,
    scale = 'from zero',
    height = 150,
    startedAt = null,
    onzoom,
  }: Props = $props();

  const STEPS = [0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
  const TIME_STEPS = [...STEPS, ...[2, 6, 12, 24, 48, 168, 720].map((hours) => hours * 3600)];

  const USUAL_WINDOW_HEIGHT = 700;
  const growth = $derived(Math.max(1, (innerHeight.current ?? 0) / USUAL_WINDOW_HEIGHT));
  let at = $state<number | null>(null);
  // Each is drawn from the axis to its top, and the lower ones over it.
  const tops = $derived(
    layers
      .map((_, count) =>
        values.map((known, i) =>
          known === null
            ? null
            : layers.slice(0, count + 1).reduce((sum, layer) => sum + (layer.values[i] ?? 0), 0),
        ),
      )
      .reverse(),
  );
  const data = $derived<uPlot.AlignedData>(
    layers.length > 0
      ? [detail.times, ...tops]
      : [
          detail.times,
          others ?? values.map(() => null),
          values,
          ...(range ? [range.high, range.low] : rivals),
        ],
  );
  // A value is given now and then, and stands in between.
  const pointedAt = (curve: Values): number | null | undefined =>
    isSparse ? curve.slice(0, (at ?? 0) + 1).findLast((one) => one !== null) : curve[at ?? 0];
  const show = (value: number | null | undefined): string =>
    value == null ? UNKNOWN : format(value);

  function clock(t: number, step: number): string {
    if (startedAt) {
      const parts = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
      const more =
        step < 60
          ? ({ second: '2-digit' } as const)
          : step >= 6 * 3600 && ({ weekday: 'short' } as const);
      return new Date(Date.parse(startedAt) + t * 1000).toLocaleString(undefined, {
        ...parts,
        ...more,
      });
    }
    const digits = step < 0.1 ? 2 : step < 1 ? 1 : 0;
    const [whole, fraction] = t.toFixed(digits).split('.');
    const seconds =
      step < 60 && t >= 3600 ? ` ${String(Number(whole) % 60).padStart(2, '0')}s` : '';
    if (t >= 86_400 && step < 3600)
      return `${Math.floor(t / 3600)}h ${String(Math.floor(t / 60) % 60).padStart(2, '0')}m${seconds}`;
    if (t >= 3600) return formatDuration(t) + seconds;
    return formatDuration(Number(whole)) + (fraction ? `.${fraction}` : '');
  }

  function powersOfTen(_: uPlot, __: number, least: number, most: number): number[] {
    const [first, last] = [Math.round(Math.log10(least)), Math.round(Math.log10(most))];
    const step = Math.ceil((last - first) / 4) || 1;
    return Array.from(
      { length: Math.floor((last - first) / step) + 1 },
      (_, i) => 10 ** (first + i * step),
    );
  }

  function options(axis: uPlot.Axis): Omit<uPlot.Options, 'width' | 'height'> {
    const [stalled, phase] = [colorOf('--amber', 0.16), colorOf('--line-strong')];
    const [broken, target, spanGaps] = [colorOf('--red', 0.6), colorOf('--text-soft'), isSparse];
    function line(color: string, width: number, opacity = 1): uPlot.Series {
      return { stroke: colorOf(color, opacity), width, spanGaps, points: { show: false } };
    }

    function area(color: string): uPlot.Series {
      const paths = uPlot.paths.stepped?.({ align: 1 });
      return { fill: colorOf(color), width: 0, paths, points: { show: false } };
    }

    function fitted(least: number | null, most: number | null): uPlot.Range.MinMax {
      // uPlot labels no axis with over 17 digits, so a value that diverges leaves the chart.
      const [low = 1, high = 1] = [Math.min(least ?? 1, goal ?? Infinity), most ?? 1].map((end) =>
        clamp(end, -1e15, 1e15),
      );
      return scale === 'log'
        ? uPlot.rangeLog(low, high, 10, true)
        : uPlot.rangeNum(low, high, 0.1, true);
    }
    function shade(plot: uPlot): void {
      const { ctx, bbox } = plot;
      const x = (t: number): number =>
        clamp(plot.valToPos(t, 'x', true), bbox.left, bbox.left + bbox.width);
      ctx.save();
      ctx.fillStyle = stalled;
      for (const [from, to] of detail.stalls)
        ctx.fillRect(x(from), bbox.top, x(to) - x(from), bbox.height);
      ctx.fillStyle = phase;
      for (const { span } of detail.phases.slice(1, 50))
        ctx.fillRect(x(span[0]), bbox.top, 1, bbox.height);
      ctx.fillStyle = broken;
      for (const t of marks) ctx.fillRect(x(t) - 1, bbox.top, 2, bbox.height);
      ctx.fillStyle = target;
      if (goal) ctx.fillRect(bbox.left, plot.valToPos(goal, 'y', true), bbox.width, 1);
      ctx.restore();
    }
    function zoom(plot: uPlot): void {
      const { left, width } = plot.select;
      if (width > 4) onzoom([plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x')]);
      plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    }
    return {
      padding: [8, 24, 0, 0],
      cursor: { y: false, sync: { key: 'detail' }, drag: { setScale: false } },
      scales: {
        x: { time: false },
        y: {
          distr: scale === 'log' ? 3 : 1,
          range: (_, least, most) =>
            scale === 'from zero'
              ? [0, Math.max(top ?? 0, layers.length > 0 ? 0 : most * (top ? 1 : 1.1)) || 1]
              : fitted(least, most),
        },
      },
      axes: [
        {
          ...axis,
          size: 28,
          gap: 8,
          space: 84,
          incrs: TIME_STEPS,
          values: (_, ts, __, ___, step) => ts.map((t) => clock(t, step)),
        },
        {
          ...axis,
          size: 62,
          space: 28,
          values: (_, ticks) => ticks.map(format),
          ...(scale === 'log' && { splits: powersOfTen, filter: (_, ticks) => ticks }),
        },
      ],
      series:
        layers.length > 0
          ? [{}, ...layers.toReversed().map(({ color }) => area(color))]
          : [
              {},
              { ...line('--settled', 1.5), dash: [5, 4] },
              line('--accent', 2),
              ...(range
                ? [line('--accent', 1, 0.3), line('--accent', 1, 0.3)]
                : rivals.map((_, i) => ({
                    ...line(`--series-${i + 1}`, 2),
                    dash: SERIES[i + 1]?.dash,
                  }))),
            ],
      bands: range ? [{ series: [3, 4], fill: colorOf('--accent', 0.15) }] : [],
      hooks: {
        [layers.length > 0 ? 'draw' : 'drawAxes']: [shade],
        setSelect: [zoom],
        setCursor: [(plot) => (at = plot.cursor.idx ?? null)],
      },
    };
  }
</script>

<figure>
  <figcaption class="caption digits">
    {title}
    {#if at !== null}
      <span>
        {#each [values, ...rivals] as curve, index (index)}
          {rivals.length > 0 ? SERIES[index]?.letter : ''} <b>{show(pointedAt(curve))}</b>&nbsp;
        {/each}
        {#if others}against {show(pointedAt(others))}{/if}
        at {clock(detail.times[at] ?? 0, 0.1)}
      </span>
    {:else if latest}
      <b>{latest}</b>
    {/if}
  </figcaption>
  <Chart label="{title} over time" {data} height={Math.round(height * growth)} {options} />
  {#if layers.length > 0}
    <ul class="caption digits">
      {#each layers as { name, color, values: curve } (name)}
        <li>
          <i style:background="var({color})"></i>{name}
          {#if at !== null}<b>{show(pointedAt(curve))}</b>{/if}
        </li>
      {/each}
    </ul>
  {/if}
</figure>

<style>
  figure {
    min-width: 0;
  }
  figcaption {
    display: flex;
    justify-content: space-between;
    padding-right: 24px;
  }
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 2px 8px;
    margin: 0;
    padding: 0 24px 0 62px;
    list-style: none;
  }
  li {
    position: relative;
    padding-right: 38px;
  }
  li b {
    position: absolute;
    margin-left: 4px;
  }
  i {
    display: inline-block;
    width: 9px;
    height: 9px;
    margin-right: 6px;
    border-radius: 2px;
  }
  b {
    color: var(--text);
  }
</style>
