/** The files beside a run's log, wherever that is. */
import { open, opendir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { look } from '../../system/look.ts';
import { LOG_SUFFIX } from '../../system/run-files.ts';

export interface SideFiles {
  has(suffix: string): Promise<boolean>;
  /** Its last bytes. Null if it is not there. */
  read(suffix: string, maxBytes: number): Promise<string | null>;
  /** Whether the request for a look could be left. */
  ask(text: string): Promise<boolean>;
  withdraw(): Promise<void>;
  /** Takes the request up in the job's place, for a process on the same machine as its log. */
  lookAt(pid: number): Promise<void>;
}

export function localSideFiles(log: string): SideFiles {
  const stem = log.slice(0, -LOG_SUFFIX.length);
  const succeeds = (action: Promise<unknown>): Promise<boolean> =>
    action.then(
      () => true,
      () => false,
    );
  return {
    async has(suffix) {
      await succeeds(opendir(dirname(log)).then((dir) => dir.close())); // NFS remembers names until then
      return succeeds(stat(stem + suffix));
    },
    async read(suffix, maxBytes) {
      const stats = await stat(stem + suffix).catch(() => null);
      const file = stats?.isFile() && (await open(stem + suffix).catch(() => null));
      if (!stats || !file) return null;
      const length = Math.min(maxBytes, stats.size);
      const { buffer, bytesRead } = await file
        .read(Buffer.alloc(length), { position: stats.size - length })
        .finally(() => file.close());
      return buffer.toString('utf8', 0, bytesRead);
    },
    ask: (text) => succeeds(writeFile(`${stem}.ask`, text)),
    withdraw: () => rm(`${stem}.ask`, { force: true }),
    async lookAt(pid) {
      if (await succeeds(rename(`${stem}.ask`, `${stem}.asked`))) await look(stem, [pid]);
    },
  };
}
