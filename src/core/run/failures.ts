import { explanationOf } from '../gpu/cuda-errors.ts';
import type { FailedCall } from '../log/activity-schema.ts';
import type { Outcome } from '../log/schema.ts';
import type { Failure } from '../snapshot/activity.ts';

export const OUT_OF_MEMORY = 2;
/** The calls that load code, or look a name up in it. */
const PROBES = /^cu(Module|Library|Link|(Func|Kernel)SetAttribute)/;

/** What each of a command's failed calls came to. */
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
    const status = statusOf(failed);
    // Libraries try for optional code and features. Only a lack of memory is worth a word after that.
    const wasHandled = status === 'recovered' && PROBES.test(call) && code !== OUT_OF_MEMORY;
    return {
      call,
      subject,
      code,
      name: (isDriverCall ? known?.driverName : known?.name) ?? name,
      count,
      status,
      advice: wasHandled ? null : (known?.advice ?? null),
    };
  });
}
