/** Turns a command's latest lines into its snapshot's `activity`. */
import { explanationOf } from '../gpu/cuda-errors.ts';
import type { ActivityLine, FailedCall, KernelsLine } from '../log/activity-schema.ts';
import type { Outcome } from '../log/schema.ts';
import type { Activity, Failure } from '../snapshot/activity.ts';
import { hintOf, summaryOf, whyNoBar } from '../words/activity.ts';

interface Moment {
  t: number;
  outcome: Outcome | null;
  /** Its writer is being heard from. */
  live: boolean;
}

export function activityOf(line: ActivityLine, table: KernelsLine | null, now: Moment): Activity {
  const known = (value: number): number | null => (line.verdict === 'unknown' ? null : value);
  const share = line.t > 0 ? Math.min(1, line.busySeconds / line.t) : 0;
  return {
    verdict: line.verdict,
    summary: summaryOf(line, share, now.outcome !== null),
    hint: hintOf(line),
    complete: !line.unseen && !line.cutShort,
    launched: known(line.launched),
    busySeconds: known(line.busySeconds),
    busyShare: known(share),
    copiedBytes: known(line.copiedBytes),
    latest: line.latest,
    running: (now.live ? line.running : []).map(({ name, grid, since, run, why }) => ({
      name,
      grid,
      ageSeconds: Math.max(0, Math.round((now.t - since) * 1000) / 1000),
      run,
      whyNoBar: run ? null : whyNoBar(why),
    })),
    kernels: table?.kernels ?? [],
    failures: failuresOf(table?.failures ?? [], now.outcome),
  };
}

export function failuresOf(calls: FailedCall[], outcome: Outcome | null): Failure[] {
  const isFatal = ({ code, call }: FailedCall): boolean =>
    call === 'kernel' || !!explanationOf(code)?.sticky;
  // Every later call repeats a sticky error. The report that names the kernel is the one to keep.
  const fatal = calls.filter(isFatal);
  const cause = fatal.find(({ call }) => call === 'kernel') ?? fatal[0];
  const kept = [...calls.filter(({ code }) => !fatal.some((one) => one.code === code))];
  if (cause) kept.push(cause);

  function statusOf(call: FailedCall): Failure['status'] {
    if (call === cause) return 'fatal';
    if (call.launchedSince || outcome === 'done') return 'recovered';
    return outcome === 'failed' && call === kept.at(-1) ? 'last' : 'open';
  }
  return kept.map((failed) => {
    const { call, subject, code, name, count } = failed;
    const known = explanationOf(code);
    const isDriverCall = !call.startsWith('cuda') && call !== 'kernel';
    return {
      call,
      subject,
      code,
      name: (isDriverCall ? known?.driverName : known?.name) ?? name,
      count,
      status: statusOf(failed),
      advice: known?.advice ?? null,
    };
  });
}
