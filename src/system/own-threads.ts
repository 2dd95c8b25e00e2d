/** Whoever reads a job's threads leaves out Warpwatch's own, and knows them by their names. */
import { readdirSync, writeFileSync } from 'node:fs';

/** The injected library and the C++ SDK name their threads so. */
export const isOwnThread = (name: string): boolean => /^warpwatch-(gpu|held|sdk)$/.test(name);

/** Leaves the main thread, and those that start later, as all that this process's job has. */
export function markOtherThreadsAsOwn(): void {
  if (process.platform !== 'linux') return;
  for (const id of readdirSync('/proc/self/task')) {
    try {
      if (Number(id) !== process.pid) writeFileSync(`/proc/self/task/${id}/comm`, 'warpwatch-sdk');
    } catch {
      // That thread has just ended.
    }
  }
}
