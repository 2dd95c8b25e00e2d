import type { GpuUser, Sensors } from '../gpu/sensors.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { isLive } from '../verdict/state.ts';

/** The outermost live run of that process, or else of the nearest one above it, such as its wrapper. */
export function runOf(
  user: GpuUser,
  card: Sensors,
  runs: Snapshot[],
  isLocal: boolean,
): Snapshot | undefined {
  // A PID alone may be that of another node, whose log is in a shared folder.
  const here = runs.filter(
    ({ state, deviceUuid, canForceStop }) =>
      isLive(state) && ((isLocal && canForceStop) || (!!deviceUuid && deviceUuid === card.uuid)),
  );
  const nearest = [user.pid, ...user.ancestors].find((one) => here.some(({ pid }) => pid === one));
  const own = here.filter(({ pid }) => pid === nearest);
  return own.find(
    ({ parent, foldedInto }) => !own.some(({ id }) => id === parent || id === foldedInto),
  );
}
