/** A run's course, as a row of bars for each curve. */
import { clamp } from '../../core/clamp.ts';
import type { Detail } from '../../core/snapshot/detail.ts';
import { countOf } from '../../core/snapshot/progress.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { formatCompact, formatDuration, formatRate } from '../../core/words/format.ts';
import { formatGibibytes, inGibibytes } from '../../core/words/memory.ts';
import { formatValue } from '../../core/words/values.ts';
import { paint, widthOf, type Screen } from './screen.ts';
import { columnsOf, fit } from './text-layout.ts';

const BARS = '▁▂▃▄▅▆▇█';
const [LEAST_COLUMNS, MOST_COLUMNS, MOST_TITLE_COLUMNS] = [12, 72, 18];
const MOST_VALUES = 8;

type Points = (number | null)[];

interface Chart {
  title: string;
  points: Points;
  format: (value: number) => string;
  /** What the lowest and the highest bar stand for, where that is not the curve's own range. */
  bottom?: number;
  top?: number;
  /** A value is logged now and then, and stands until the next. */
  stands?: boolean;
  isBroken?: boolean[];
}

const percent = (value: number): string => `${Math.floor(value)}%`;
const numbersIn = (points: Points): number[] => points.filter((one) => one !== null);

function chartsOf(run: Snapshot, { times, curve, values, usage, memory }: Detail): Chart[] {
  const total = Number(countOf(run).total);
  const inPercent = curve.done.map((done) => done && (100 * done) / total);
  const charts: Chart[] = [
    total > 0
      ? { title: 'Progress', points: inPercent, format: percent, bottom: 0, top: 100 }
      : { title: 'Count', points: curve.done, format: formatCompact, bottom: 0 },
    { title: 'Rate', points: curve.rate, format: formatRate, bottom: 0 },
    ...values.slice(0, MOST_VALUES).map(({ name, value, brokenAt }) => ({
      ...{ title: name, points: value, format: formatValue, stands: true },
      isBroken: times.map((t) => brokenAt.includes(t)),
    })),
    {
      title: 'GPU busy',
      points: usage?.find(({ use }) => use === 'busy')?.percent ?? [],
      format: percent,
      bottom: 0,
      top: 100,
    },
    {
      title: 'GPU memory',
      points: memory?.bytes.map(inGibibytes) ?? [],
      format: formatGibibytes,
      bottom: 0,
    },
  ];
  return charts.filter(({ points, isBroken }) => points.some(Boolean) || isBroken?.includes(true));
}

/** The points that each of `columns` stands for. */
const inColumns = <T>(points: T[], columns: number): T[][] =>
  Array.from({ length: columns }, (_, at) =>
    points.slice(
      Math.floor((at * points.length) / columns),
      Math.floor(((at + 1) * points.length) / columns),
    ),
  );

/** A blank where nothing is known, and "!" where a value was NaN or infinite. */
function barsOf({ points, bottom, top, stands, isBroken = [] }: Chart, columns: number): string {
  const [low, high] = [
    bottom ?? Math.min(...numbersIn(points)),
    top ?? Math.max(...numbersIn(points)),
  ];
  const broken = inColumns(isBroken, columns);
  let bar = ' ';
  return inColumns(points, columns)
    .map(numbersIn)
    .map((numbers, at) => {
      if (broken[at]?.includes(true)) return (bar = '!');
      if (numbers.length === 0) return stands ? bar : ' ';
      const mean = numbers.reduce((sum, one) => sum + one) / numbers.length;
      return (bar = BARS.charAt(
        Math.round(Math.min(1, (mean - low) / (high - low || 1)) * (BARS.length - 1)),
      ));
    })
    .join('');
}

function rangeOf({ points, format }: Chart): string {
  const numbers = numbersIn(points);
  return numbers.length > 0
    ? [...new Set([Math.min(...numbers), Math.max(...numbers)].map(format))].join(' to ')
    : '';
}

export function chartLines(run: Snapshot, detail: Detail, screen: Screen): string[] {
  const { times, stalls } = detail;
  const charts = chartsOf(run, detail);
  if (charts.length === 0 || !times.at(-1)) return [];
  const widest = (texts: string[]): number => Math.max(...texts.map(columnsOf));
  const titles = Math.min(
    MOST_TITLE_COLUMNS,
    widest(['Stalled', ...charts.map(({ title }) => title)]),
  );
  const room = widthOf(screen) - titles - widest(charts.map(rangeOf)) - 4;
  const columns = clamp(room, LEAST_COLUMNS, MOST_COLUMNS);
  const row = (title: string, bars: string, range = ''): string =>
    `${fit(title, titles)}  ${bars}  ${range}`.trimEnd();
  const stalled = inColumns(times, columns)
    .map((some) => (some.some((t) => stalls.some(([from, to]) => from < t && t <= to)) ? '─' : ' '))
    .join('');
  const [start, end] = [formatDuration(0), formatDuration(times.at(-1) ?? null)];
  return [
    ...charts.map((chart) =>
      row(chart.title, paint(screen, 'cyan', barsOf(chart, columns)), rangeOf(chart)),
    ),
    ...(stalled.trim() ? [row('Stalled', paint(screen, 'yellow', stalled))] : []),
    row('', paint(screen, 'dim', start + end.padStart(columns - start.length))),
  ];
}
