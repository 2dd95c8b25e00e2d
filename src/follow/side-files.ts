/** The files beside a run's log, wherever that is. */
import { open, opendir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { collectStacks } from '../system/look.ts';

export interface Slice {
  /** Of the whole file. */
  size: number;
  bytes: Uint8Array;
}

export interface SideFiles {
  has(suffix: string): Promise<boolean>;
  /** Its last bytes. Null if it is not there. */
  read(suffix: string, maxBytes: number): Promise<string | null>;
  /** Null if it is not there. */
  slice(suffix: string, from: number, maxBytes: number): Promise<Slice | null>;
  /** Writes the .ask file of `why`, and returns whether it could. */
  ask(text: string): Promise<boolean>;
  withdraw(): Promise<void>;
  /** Answers the request in the job's place, for a process on the same machine as its log. */
  lookAt(pid: number): Promise<void>;
}

/** Reads from `startIn(size)` on. Null if `path` is no regular file. */
export async function sliceOf(
  path: string,
  startIn: (size: number) => number,
  maxBytes: number,
): Promise<{ size: number; bytes: Buffer } | null> {
  const stats = await stat(path).catch(() => null);
  const file = stats?.isFile() && (await open(path).catch(() => null));
  if (!stats || !file) return null;
  const position = startIn(stats.size);
  const room = Buffer.alloc(Math.max(0, Math.min(maxBytes, stats.size - position)));
  const { bytesRead } = await file.read(room, { position }).finally(() => file.close());
  return { size: stats.size, bytes: room.subarray(0, bytesRead) };
}

/** `stem` is their path, without a suffix. */
export function localSideFiles(stem: string): SideFiles {
  const succeeds = (action: Promise<unknown>): Promise<boolean> =>
    action.then(
      () => true,
      () => false,
    );
  return {
    async has(suffix) {
      await succeeds(opendir(dirname(stem)).then((dir) => dir.close())); // NFS remembers names until then
      return succeeds(stat(stem + suffix));
    },
    async read(suffix, maxBytes) {
      const end = await sliceOf(stem + suffix, (size) => Math.max(0, size - maxBytes), maxBytes);
      return end && end.bytes.toString();
    },
    slice: (suffix, from, maxBytes) => sliceOf(stem + suffix, () => from, maxBytes),
    ask: (text) => succeeds(writeFile(`${stem}.ask`, text)),
    withdraw: () => rm(`${stem}.ask`, { force: true }),
    async lookAt(pid) {
      if (await succeeds(rename(`${stem}.ask`, `${stem}.asked`))) await collectStacks(stem, [pid]);
    },
  };
}

/** Reads each file from `first`, or from `second` where `first` lacks it. */
export const readingFirst = (first: SideFiles, second: SideFiles): SideFiles => ({
  ...first,
  read: async (...request) => (await first.read(...request)) ?? second.read(...request),
  slice: async (...request) => (await first.slice(...request)) ?? second.slice(...request),
});
