/** How a command's end is recorded. */
import { constants } from 'node:os';
import type { FailedCall } from '../../core/log/activity-schema.ts';
import { maskSecrets } from '../../core/log/secrets.ts';
import { MAX_TRACEBACK } from '../../core/log/protocol.ts';
import type { NewLine, Outcome } from '../../core/log/schema.ts';
import { failuresOf } from '../../core/run/failures.ts';
import { exceptionIn } from '../../core/waits/libraries.ts';
import type { StoppedBy } from '../control/stop-requests.ts';
import { wholeAndPart } from '../log/whole-and-part.ts';
import type { Exit } from '../process/program.ts';

const STOPPING_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGKILL'];

export interface Ending {
  t: number;
  done: number;
  exit: Exit;
  /** `key` is a Ctrl+C that ended the command, and that we need not have seen. */
  stoppedBy: StoppedBy | 'key';
  failures: FailedCall[];
  /** Why --kill-on-stall stopped it. */
  stallReason: string | null;
  /** Of the Python exception that ended the command, or empty. */
  traceback: string;
  /** "Rank 1 failed: …", if that is why the command did. */
  rankFailure: string | null;
}

/** A program may handle a Ctrl+C and go on, so a signal counts as a cancel only if it died of one. */
export function outcomeOf({ exit, stoppedBy }: Pick<Ending, 'exit' | 'stoppedBy'>): Outcome {
  if (stoppedBy === 'key') return 'cancelled';
  const diedOfSignal = STOPPING_SIGNALS.some(
    (signal) => exit.signal === signal || exit.code === 128 + constants.signals[signal],
  );
  if ((stoppedBy && diedOfSignal) || (stoppedBy === 'request' && !exit.signal)) return 'cancelled';
  return exit.code === 0 ? 'done' : 'failed';
}

export function endLines(ending: Ending): NewLine[] {
  const { t, done, exit, failures, stallReason, traceback, rankFailure } = ending;
  const outcome = stallReason ? 'failed' : outcomeOf(ending);
  const fault = failuresOf(failures, outcome).find(({ status }) => status === 'fatal');
  const how = exit.signal ? `It was ended by ${exit.signal}.` : `It exited with code ${exit.code}.`;
  const error = stallReason
    ? { name: 'Stalled', message: stallReason }
    : {
        code: fault?.code,
        name:
          fault?.name ?? exit.signal ?? (exit.problem ? 'NotStarted' : `Exit code ${exit.code}`),
        message:
          exit.problem ?? rankFailure ?? (fault || exit.signal ? how : exceptionIn(traceback)),
      };
  return [
    ...(traceback && outcome === 'failed' && !stallReason
      ? [{ type: 'traceback', text: maskSecrets(traceback).slice(-MAX_TRACEBACK) } as const]
      : []),
    exit.signal
      ? { type: 'result', name: 'signal', value: exit.signal }
      : { type: 'result', name: 'exit code', value: exit.code },
    {
      type: 'end',
      t,
      ...wholeAndPart('done', done),
      outcome,
      ...(outcome === 'failed' && { error }),
    },
  ];
}
