import { readdirSync, writeFileSync } from 'node:fs';
import { SDK_THREAD_NAME } from '../core/log/own-threads.ts';

/** Leaves the main thread, and those that start later, as all that this process's job has. */
export function markOtherThreadsAsOwn(): void {
  if (process.platform !== 'linux') return;
  for (const id of readdirSync('/proc/self/task')) {
    try {
      if (Number(id) !== process.pid) writeFileSync(`/proc/self/task/${id}/comm`, SDK_THREAD_NAME);
    } catch {
      // That thread has just ended.
    }
  }
}
