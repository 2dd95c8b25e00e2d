/** Which rank's failure ended a command, and with which traceback. */
import { followsAnother } from '../../core/ranks/first-failure.ts';
import { waitedSeconds } from '../../core/ranks/holdup.ts';
import { exceptionIn } from '../../core/waits/libraries.ts';
import { capital } from '../../core/words/format.ts';
import { formatDeath, formatHoldup, inThePast } from '../../core/words/ranks.ts';
import type { RanksRecorder } from '../ranks/ranks-recorder.ts';
import type { Ending } from './end-lines.ts';
import type { Cause } from './python-failures.ts';

const LAUNCHERS_ERROR = /ChildFailedError|Process(Exited|Raised)Exception|CalledProcessError/;

/** Closes the record of the ranks. `cause` is the Python exception that the command failed of. */
export function explainFailure(
  ranks: RanksRecorder,
  { hasFailed, cause, movedAt }: { hasFailed: boolean; cause: Cause | null; movedAt: number },
): Pick<Ending, 'traceback' | 'rankFailure'> {
  const { traceback = '', outermost = '', rank = null } = cause ?? {};
  const isOfRanks =
    !cause ||
    !!ranks.table.withPid(cause.pid) ||
    LAUNCHERS_ERROR.test(outermost) ||
    followsAnother(exceptionIn(traceback));
  if (hasFailed && !isOfRanks) ranks.disown();
  const holdup = ranks.close(hasFailed ? { traceback: outermost } : null, movedAt);
  if (holdup?.until !== undefined) {
    const wait = inThePast(formatHoldup(holdup, waitedSeconds(holdup, holdup.until)));
    return { traceback, rankFailure: capital(wait) };
  }
  const first = holdup?.cause === 'died' && ranks.table.withPid(holdup.culprits[0]?.pid ?? 0);
  if (first && ranks.table.all.length > 1) {
    const end = first.facts.end && { ...first.facts.end, place: null };
    const rankFailure = `Rank ${first.index} ${formatDeath({ end })}`;
    return { traceback: first.traceback ?? outermost, rankFailure };
  }
  // A rank can fail before it has been sampled.
  const isUnseen = rank !== null && ranks.table.all.length < 2;
  return {
    traceback,
    rankFailure: isUnseen ? `Rank ${rank} failed: ${exceptionIn(traceback)}` : null,
  };
}
