/** Follows a file that a program appends its progress to, or writes anew each time. */
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { sliceOf } from '../../../follow/side-files.ts';
import { ScreenLines } from './screen-lines.ts';

/** Only a file's end is read, so lines are skipped in a flood. */
const WINDOW_BYTES = 256 << 10;
const NEWLINE = 10;

interface Ending {
  from: number;
  bytes: Buffer;
}

/** What the file holds already is from an earlier run. */
function endingNow(path: string): Ending {
  try {
    const stats = statSync(path);
    const bytes = Buffer.alloc(stats.isFile() ? Math.min(stats.size, WINDOW_BYTES) : 0);
    const from = stats.size - bytes.length;
    if (bytes.length > 0) {
      const file = openSync(path, 'r');
      readSync(file, bytes, { position: from });
      closeSync(file);
    }
    return { from, bytes };
  } catch {
    return { from: 0, bytes: Buffer.alloc(0) };
  }
}

export class ProgressFile {
  readonly lines: ScreenLines;
  readonly #path: string;
  #known: Ending;
  #stamp = '';

  constructor(path: string, take: (line: string) => void) {
    this.#path = path;
    this.#known = endingNow(path);
    this.lines = new ScreenLines(take);
  }

  async read(): Promise<void> {
    const stats = await stat(this.#path).catch(() => null);
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
    // A file system may give two writes in a row the same time, so a small file is always read.
    if (stamp === this.#stamp && (stats?.size ?? 0) > 4096) return;
    const startIn = (size: number): number => Math.max(0, size - WINDOW_BYTES);
    const slice = await sliceOf(this.#path, startIn, WINDOW_BYTES).catch(() => null);
    // It is empty for a moment each time that it is written anew.
    if (!slice?.bytes.length) return;
    const [before, now] = [this.#known, { from: startIn(slice.size), bytes: slice.bytes }];
    [this.#known, this.#stamp] = [now, stamp];
    const kept = before.bytes.subarray(now.from - before.from);
    const goesOn =
      now.from >= before.from && kept.length > 0 && kept.equals(now.bytes.subarray(0, kept.length));
    if (goesOn && kept.length === now.bytes.length) return;
    const isOneLine = now.from === 0 && !now.bytes.includes(NEWLINE);
    if (goesOn && !isOneLine) return this.lines.push(now.bytes.subarray(kept.length));
    this.lines.drop();
    this.lines.push(now.bytes.subarray(now.from > 0 ? now.bytes.indexOf(NEWLINE) + 1 : 0));
    // A status that is written at once may have no line end. A log's first buffer is longer.
    if (slice.size < 1024) this.lines.finish();
  }
}
