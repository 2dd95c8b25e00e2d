/** A run in words: for pipes, and for the summary at its end. */
import { explanationOf } from '../../core/gpu/cuda-errors.ts';
import { plainText } from '../../core/log/text.ts';
import { countOf } from '../../core/snapshot/progress.ts';
import type { Ranks } from '../../core/snapshot/ranks.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { isLive, stateWord } from '../../core/verdict/state.ts';
import { formatActivity } from '../../core/words/activity.ts';
import { explanationFacts } from '../../core/words/cuda-errors.ts';
import {
  capital,
  formatDevice,
  formatDuration,
  formatError,
  formatEta,
  formatEtaRange,
  formatPercent,
  formatProgress,
  formatRateOf,
  formatStage,
  formatPartLeft,
  formatResult,
} from '../../core/words/format.ts';
import { formatGroup } from '../../core/words/rank-groups.ts';
import { formatSpans } from '../../core/words/ranks.ts';
import { remarksOn } from '../../core/words/remarks.ts';
import {
  formatLastSeen,
  formatStillness,
  formatStillnessInBrief,
} from '../../core/words/stillness.ts';
import { formatTrend, formatValues } from '../../core/words/values.ts';

export const plainLine = (run: Snapshot): string => [headingOf(run), ...factsOf(run)].join(', ');

export function headingOf(run: Snapshot): string {
  const where = run.backend ? ` on ${formatDevice(run)}` : '';
  return `${run.name} [${plainText(run.id, 64)}] ${stateWord(run)}${where}`;
}

export function factsOf(run: Snapshot): string[] {
  const range = formatEtaRange(run);
  const facts = [
    run.phase && isLive(run.state) && `in ${run.phase}`,
    run.percent !== null && formatPercent(run.percent),
    countOf(run).done !== null && formatProgress(run),
    isLive(run.state) && formatStage(run),
    formatValues(run, 3),
    countOf(run).rate !== null && formatRateOf(run),
    run.elapsedSeconds !== null && `${formatDuration(run.elapsedSeconds)} elapsed`,
    run.etaSeconds !== null && `${formatEta(run.etaSeconds)} left${range ? ` (${range})` : ''}`,
    formatPartLeft(run),
    formatStillness(run) || formatLastSeen(run) || (run.activity && formatActivity(run.activity)),
    ...remarksOn(run),
  ];
  return [...new Set(facts.flatMap((fact) => fact || []))];
}

/** A line for each group of ranks that do the same. */
export function rankLines({ groups }: Ranks): string[] {
  const names = groups.map(({ ranks }) => capital(formatSpans(ranks)));
  const width = Math.max(...names.map(({ length }) => length));
  return groups.map((group, at) => `  ${names[at]?.padEnd(width)}  ${formatGroup(group)}`);
}

export function resultLines(run: Snapshot): string[] {
  return Object.entries(run.results).map(([name, value]) => `  ${name}: ${formatResult(value)}`);
}

export function errorLines({ error, traceback }: Snapshot): string[] {
  if (!error) return [];
  const known = explanationOf(error.code);
  const facts = known ? explanationFacts(known) : [];
  return [
    ...(traceback?.split('\n') ?? []),
    formatError(error),
    ...facts.map(([label, text]) => `${label}: ${text}`),
  ];
}

/** What could not be read in a run's log. */
export function warningLines({ id, warnings }: Snapshot): string[] {
  return warnings.map((warning) => `${plainText(id, 200)}: ${warning}`);
}

/** What a table has no column for: stalls, stragglers, time limits and the scheduler's reasons. */
export function remarkLines(runs: Snapshot[], { brief = false } = {}): string[] {
  return runs.flatMap((run) => {
    const { state, activity, job, ranks } = run;
    const stall =
      (brief ? formatStillnessInBrief : formatStillness)(run) ||
      (isLive(state) && !ranks?.late && activity?.recent?.whySlow);
    const hasJobRemarks =
      job?.reason ||
      job?.overrunSeconds ||
      run.memory?.outInSeconds != null ||
      (isLive(state) || !activity ? ranks?.straggler || ranks?.holdup || ranks?.awaited : false);
    const values = isLive(state) ? [...run.brokenValues, formatTrend(run.convergence)] : [];
    const remarks = [stall, ...values, ...(hasJobRemarks ? remarksOn(run) : [])].filter(Boolean);
    return remarks.length > 0 ? `${run.name}: ${remarks.join('; ')}` : [];
  });
}
