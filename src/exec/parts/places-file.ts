/** The file in which a Python process's sampler thread says where its threads are. */
import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import * as z from 'zod';
import { parseObject } from '../../core/log/json-line.ts';
import { linkOf, numbersIn } from './proc-files.ts';

const NAME = 'warpwatch-places-';
/** The start of the file is ours to write: it says when the job's count last moved. */
const HEAD_BYTES = 32;
const MOST_BYTES = 4 << 20;
/** The sampler keeps the file at a high descriptor, and a server may have thousands below it. */
const MOST_LINKS_TRIED = 2048;

const maybe = <T extends z.ZodType>(schema: T) => schema.nullish().catch(null);
const frame = z.object({
  file: z.string(),
  line: maybe(z.int().nonnegative()),
  function: z.string(),
  isOwn: maybe(z.boolean()),
});
const thread = z.object({
  id: maybe(z.int().positive()),
  name: maybe(z.string()),
  counts: maybe(z.boolean()),
  isDaemon: maybe(z.boolean()),
  hereSince: maybe(z.number()),
  usualShare: maybe(z.number().min(0).max(1)),
  waitsFor: maybe(z.int().positive()),
  cudaCall: maybe(z.string()),
  frames: z.array(frame).catch([]),
});
/** Its times are seconds of CLOCK_MONOTONIC. */
const places = z.object({
  pid: z.int(),
  at: z.number(),
  movedAt: maybe(z.number()),
  printedAt: maybe(z.number()),
  diedOf: maybe(z.string()),
  traceback: maybe(z.string()),
  /** Those that give its rank, as "RANK=1 WORLD_SIZE=4". */
  variables: maybe(z.string()),
  ours: z.array(z.int()).catch([]),
  threads: z.array(thread).catch([]),
});

export type Places = z.output<typeof places>;
export type ThreadPlace = z.output<typeof thread>;

let buffer = Buffer.allocUnsafe(64 << 10);

/** The file is unlinked, so holding it open keeps its last sample after the process is killed. */
export class PlacesFile {
  latest: Places | null = null;
  readonly #pid: number;
  readonly #theirs: { descriptor: number; link: string };
  readonly #descriptor: number;
  #toldOf: number | null = null;

  private constructor(pid: number, descriptor: number, link: string) {
    this.#pid = pid;
    this.#theirs = { descriptor, link };
    this.#descriptor = openSync(`/proc/${pid}/fd/${descriptor}`, 'r+');
  }

  static find(pid: number): PlacesFile | null {
    for (const descriptor of numbersIn(`${pid}/fd`)
      .sort((a, b) => b - a)
      .slice(0, MOST_LINKS_TRIED)) {
      const link = linkOf(pid, descriptor);
      if (!link.includes(NAME)) continue;
      try {
        const file = new PlacesFile(pid, descriptor, link);
        // A forked child holds its parent's file until it has made its own.
        if (file.read()) return file;
        file.close();
      } catch {
        continue; // the process has exited, or belongs to another user
      }
    }
    return null;
  }

  /** False once the process has closed the file, as it does when it becomes another program. */
  get isStillTheirs(): boolean {
    return linkOf(this.#pid, this.#theirs.descriptor) === this.#theirs.link;
  }

  /** A read that meets a write in its middle keeps the sample before. */
  read(): Places | null {
    const found = places.safeParse(parseObject(this.#readLine())).data;
    if (found?.pid === this.#pid) this.latest = found;
    return this.latest;
  }

  tellOfMove(monotonicSeconds: number): void {
    if (monotonicSeconds === this.#toldOf) return;
    this.#toldOf = monotonicSeconds;
    try {
      writeSync(this.#descriptor, monotonicSeconds.toFixed(3).padEnd(HEAD_BYTES), 0);
    } catch {
      // The sampler then learns no usual paths, and says so.
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #readLine(): string {
    for (; ; buffer = Buffer.allocUnsafe(4 * buffer.length)) {
      const length = readSync(this.#descriptor, buffer, 0, buffer.length, HEAD_BYTES);
      const end = buffer.subarray(0, length).indexOf('\n');
      if (end >= 0) return buffer.toString('utf8', 0, end);
      if (length < buffer.length || length >= MOST_BYTES) return '';
    }
  }
}
