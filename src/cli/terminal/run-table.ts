import { partedNames, type PartedName } from '../../core/listing/distinct-names.ts';
import { plainText } from '../../core/log/text.ts';
import { fractionOf, type Snapshot } from '../../core/snapshot/snapshot.ts';
import { stateWord, type RunState } from '../../core/verdict/state.ts';
import { formatActivity } from '../../core/words/activity.ts';
import { formatStart } from '../../core/words/dates.ts';
import {
  formatAmount,
  formatDevice,
  formatDuration,
  formatEta,
  formatCounts,
  formatPart,
  formatRateOf,
} from '../../core/words/format.ts';
import { formatSpans } from '../../core/words/ranks.ts';
import { rankNumbersOf } from '../../core/words/remarks.ts';
import { formatValues } from '../../core/words/values.ts';
import { bar, columnsOf, fit, truncate } from './text-layout.ts';
import { paint, widthOf, type Screen, type Tone } from './screen.ts';

const STATE_TONES: Record<RunState, Tone> = {
  queued: 'dim',
  running: 'cyan',
  stalled: 'yellow',
  cancelling: 'dim',
  disconnected: 'dim',
  done: 'green',
  cancelled: 'dim',
  failed: 'red',
  lost: 'red',
};

interface Column {
  title: string;
  text(run: Snapshot, width: number): string;
  /** Columns whose text changes have a fixed width, so that nothing jitters. */
  width: number | { upTo: number };
  align?: 'right';
  hasStateColour?: boolean;
}

const MIN_BAR = 10;
const MAX_BAR = 30;
const GAP = '  ';

const COLUMNS = {
  id: { title: 'ID', text: (run) => plainText(run.id, 64), width: { upTo: 32 } },
  state: { title: 'STATE', text: stateWord, width: 10, hasStateColour: true },
  name: { title: 'NAME', text: (run) => run.name, width: { upTo: 20 } },
  rank: {
    title: 'RANK',
    text: (run) => (run.rank ? formatSpans(rankNumbersOf(run)).replace(/^\S+ /, '') : ''),
    width: { upTo: 6 },
    align: 'right',
  },
  started: { title: 'STARTED', text: (run) => formatStart(run.startedAt), width: 16 },
  device: { title: 'DEVICE', text: formatDevice, width: { upTo: 16 } },
  bar: {
    title: '',
    text: (run, width) =>
      run.activity && run.percent === null
        ? run.progress
          ? formatPart(run.progress) || formatCounts(run)
          : formatActivity(run.activity)
        : bar(fractionOf(run), width),
    width: MIN_BAR,
    hasStateColour: true,
  },
  done: { title: 'DONE', text: formatAmount, width: 5, align: 'right' },
  rate: { title: 'RATE', text: (run) => formatRateOf(run), width: 9, align: 'right' },
  elapsed: {
    title: 'ELAPSED',
    text: (run) => formatDuration(run.elapsedSeconds),
    width: 8,
    align: 'right',
  },
  eta: { title: 'ETA', text: (run) => formatEta(run.etaSeconds), width: 8, align: 'right' },
  value: { title: 'VALUE', text: (run) => formatValues(run, 1), width: 18 },
} satisfies Record<string, Column>;

/** On a narrow terminal, columns are dropped in this order. */
const DROP_ORDER = ['rate', 'elapsed', 'device', 'value', 'bar', 'id', 'eta'] as const;
const LIST_DROP_ORDER = [
  'rate',
  'bar',
  'device',
  'value',
  'elapsed',
  'started',
  'id',
  'eta',
] as const;

/** A heading, then a line for each run, none wider than the screen. */
export function runTable(
  screen: Screen,
  runs: Snapshot[],
  { showId = true, showStart = false } = {},
): string[] {
  const widths = [...layOut(screen, runs, { showId, showStart })];
  const line = (cell: (column: Column, width: number) => string): string =>
    widths.map(([column, width]) => cell(column, width)).join(GAP);
  const heading = line((column, width) => fit(column.title, width, column.align));
  const parts = partedNames(runs.map(({ name }) => name));
  const rows = runs.map((run) =>
    line((column, width) => {
      const parted = column === COLUMNS.name && parts.get(run.name);
      const whole = column.text(run, width);
      const text = fit(
        parted && columnsOf(whole) > width ? keepingEnd(parted, width) : whole,
        width,
        column.align,
      );
      return paint(
        screen,
        column.hasStateColour && stateWord(run) !== 'copy' ? STATE_TONES[run.state] : null,
        text,
      );
    }),
  );
  return [paint(screen, 'dim', heading), ...rows];
}

/** Cuts what a name shares with others, before the part that differs. */
const keepingEnd = ({ shared, distinct }: PartedName, width: number): string =>
  truncate(shared, Math.max(1, width - columnsOf(distinct))) + distinct;

function layOut(
  screen: Screen,
  runs: Snapshot[],
  { showId, showStart }: { showId: boolean; showStart: boolean },
): Map<Column, number> {
  const naturalWidth = ({ title, text, width }: Column, hasRoom = !screen.isTTY): number => {
    if (typeof width === 'number') return width;
    const widest = runs.reduce((most, run) => Math.max(most, columnsOf(text(run, 0))), 0);
    return Math.min(hasRoom ? 64 : width.upTo, Math.max(title.length, widest));
  };
  const widths = new Map(Object.values<Column>(COLUMNS).map((one) => [one, naturalWidth(one)]));
  if (runs.some(({ state }) => state === 'disconnected'))
    widths.set(COLUMNS.state, 'disconnected'.length);
  const spare = (): number =>
    [...widths.values()].reduce((left, width) => left - width - GAP.length, widthOf(screen) + 1);

  if (runs.every((run) => !formatValues(run, 1))) widths.delete(COLUMNS.value);
  if (runs.every(({ rank }) => !rank)) widths.delete(COLUMNS.rank);
  if (!showStart) widths.delete(COLUMNS.started);
  if (!showId) widths.delete(COLUMNS.id);
  if (!screen.isTTY) widths.delete(COLUMNS.bar);
  for (const name of showStart ? LIST_DROP_ORDER : DROP_ORDER)
    if (spare() < 0) widths.delete(COLUMNS[name]);
  if (widths.has(COLUMNS.bar)) widths.set(COLUMNS.bar, Math.min(MAX_BAR, MIN_BAR + spare()));
  const forNames = (widths.get(COLUMNS.name) ?? 0) + Math.max(0, spare());
  return widths.set(COLUMNS.name, Math.min(forNames, naturalWidth(COLUMNS.name, true)));
}
