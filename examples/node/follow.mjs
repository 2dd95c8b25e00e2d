// Prints each run in a folder, and follows the live ones to their end.
import { isLive, Monitor } from 'warpwatch';

const monitor = new Monitor({ dir: process.argv[2] });

/** @param {import('warpwatch').Snapshot[]} runs */
function print(runs) {
  for (const { name, state, percent } of runs) console.log(`${name}: ${state}, ${percent ?? '?'}%`);
  if (!monitor.snapshots().some(({ state }) => isLive(state))) void monitor.close();
}

await monitor.read();
print(monitor.snapshots());
monitor.on('update', ({ runs }) => print(runs));
await monitor.follow();
