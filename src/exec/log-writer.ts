import { access, mkdir, open, opendir, type FileHandle } from 'node:fs/promises';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { JOB_VARIABLES } from '../core/jobs/job.ts';
import { LOG_FORMAT, parseLine } from '../core/log/schema.ts';
import { RunTracker, UNOBSERVED } from '../core/run/tracker.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { runFiles, type RunFiles } from '../system/run-files.ts';
import { causeOf } from '../system/user-error.ts';
import { ownIdentity } from '../system/writer-process.ts';

const CLOSE_WAIT_MS = 2000;
const MAX_UNWRITTEN_BYTES = 4 << 20;

export interface NewLog {
  dir: string;
  id: string;
  /** Fields of the start line. */
  start: { name: string; unit: string } & Record<string, unknown>;
  warn(message: string): void;
}

/** Writes a run's log. A disk that is full or hangs costs the log, and nothing else. */
export class LogWriter {
  readonly id: string;
  readonly #log: NewLog;
  readonly #files: RunFiles;
  readonly #tracker: RunTracker;
  #file: FileHandle | null = null;
  #unwritten = '';
  #writing: Promise<void> = Promise.resolve();
  #failed = false;

  constructor(log: NewLog) {
    this.id = log.id;
    this.#log = log;
    this.#files = runFiles(log.dir, log.id);
    this.#tracker = new RunTracker(log.id);
    const startedAt = new Date().toISOString();
    const writer = { host: hostname(), ...ownIdentity() };
    this.append([{ type: 'start', format: LOG_FORMAT, startedAt, ...writer, ...log.start }]);
  }

  append(lines: object[]): void {
    if (lines.length === 0) return;
    const texts = lines.map((line) =>
      JSON.stringify(line, (_, value: unknown) => value ?? undefined),
    );
    for (const text of texts) this.#tracker.take(parseLine(text));
    if (this.#failed || this.#unwritten.length > MAX_UNWRITTEN_BYTES) return;
    if (this.#unwritten === '') this.#writing = this.#writing.then(() => this.#write());
    this.#unwritten += `${texts.join('\n')}\n`;
  }

  snapshot(): Snapshot {
    return this.#tracker.snapshot(UNOBSERVED);
  }

  async isCancelRequested(): Promise<boolean> {
    try {
      await (await opendir(this.#log.dir)).close(); // NFS remembers missing names until then
      await access(this.#files.cancel);
      return true;
    } catch {
      return false;
    }
  }

  async close(): Promise<void> {
    const closed = this.#writing.then(() => this.#file?.close()).catch(() => undefined);
    await Promise.race([closed, sleep(CLOSE_WAIT_MS, null, { ref: false })]);
  }

  async #write(): Promise<void> {
    const text = this.#unwritten;
    this.#unwritten = '';
    try {
      if (this.#failed) return;
      if (!this.#file) await mkdir(this.#log.dir, { recursive: true, mode: 0o700 });
      this.#file ??= await open(this.#files.log, 'a');
      await this.#file.appendFile(text);
    } catch (error) {
      this.#failed = true;
      this.#log.warn(
        `Cannot write a run log in ${this.#log.dir}: ${causeOf(error)}. The program runs on. Choose another folder with --dir or WARPWATCH_DIR.`,
      );
    }
  }
}

/** What the SDKs record too. */
export function jobVariables(): Record<string, string | undefined> | null {
  const present = JOB_VARIABLES.filter((name) => process.env[name]);
  return present.length > 0
    ? Object.fromEntries(present.map((name) => [name, process.env[name]]))
    : null;
}
