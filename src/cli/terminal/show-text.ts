/** One run in full, for `warpwatch show`. */
import type { Detail } from '../../core/snapshot/detail.ts';
import { isJobRow, type Snapshot } from '../../core/snapshot/snapshot.ts';
import { formatMoment } from '../../core/words/format.ts';
import { formatLeak } from '../../core/words/memory.ts';
import type { Why } from '../../core/why/model.ts';
import { activityLines } from './activity-text.ts';
import { errorLines, factsOf, headingOf, plainLine, rankLines, resultLines } from './run-text.ts';
import { paint, widthOf, type Screen } from './screen.ts';
import { chartLines } from './small-charts.ts';
import { truncate, wrap } from './text-layout.ts';
import { whyLines } from './why-text.ts';

const MOST_INSIDE = 8;

interface Shown {
  run: Snapshot;
  detail: Detail;
  why: Why | null;
  inside: Snapshot[];
}

function insideLines(inside: Snapshot[], width: number): string[] {
  if (inside.length === 0) return [];
  const more = inside.length - MOST_INSIDE;
  return [
    'Runs inside it:',
    ...inside.slice(0, MOST_INSIDE).map((run) => truncate(`  ${plainLine(run)}`, width)),
    ...(more > 0 ? [`  And ${more} more. "warpwatch list --ranks" has them all.`] : []),
  ];
}

export function showLines({ run, detail, why, inside }: Shown, screen: Screen): string[] {
  const width = widthOf(screen);
  const { activity, ranks, traceback, host } = run;
  const started = [
    formatMoment(run.startedAt) && `Started ${formatMoment(run.startedAt)}`,
    host && `on ${host}`,
  ];
  const paragraphs = [
    [
      paint(screen, 'bold', headingOf(run)),
      ...wrap(factsOf(run).join(', '), width),
      paint(screen, 'dim', started.filter(Boolean).join(' ')),
    ],
    run.error ? errorLines(run) : (traceback?.split('\n') ?? []),
    chartLines(run, detail, screen),
    ranks ? ['Ranks:', ...rankLines(ranks)] : [],
    // The ranks and the idle lines have paragraphs of their own.
    why
      ? [
          paint(screen, 'dim', `Where it was, as of ${formatMoment(why.takenAt)}:`),
          ...whyLines({ ...why, ranks: null, idleTime: null }, screen),
          ranks?.holdup?.advice ?? '',
        ]
      : [],
    activity ? activityLines(activity, false, width) : [],
    Object.keys(run.results).length > 0 ? ['Results:', ...resultLines(run)] : [],
    isJobRow(run) ? [] : insideLines(inside, width),
    [formatLeak(run.memory) ?? [], run.brokenValues, run.notes, run.warnings].flat(),
  ];
  return paragraphs
    .map((lines) => lines.join('\n').trimEnd())
    .filter(Boolean)
    .join('\n\n')
    .split('\n');
}
