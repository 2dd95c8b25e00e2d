import { access, mkdir, open, opendir, type FileHandle } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NewLine } from '../core/log/schema.ts';
import { runFiles, type RunFiles } from '../system/run-files.ts';
import { causeOf } from '../system/user-error.ts';

const CLOSE_WAIT_MS = 2000;
const MAX_UNWRITTEN_BYTES = 4 << 20;

export interface LogTarget {
  dir: string;
  id: string;
  warn(message: string): void;
}

/** Writes a run's log. A disk that is full or hangs costs the log, and nothing else. */
export class LogWriter {
  readonly #target: LogTarget;
  readonly #files: RunFiles;
  #file: FileHandle | null = null;
  #unwritten = '';
  #writing: Promise<void> = Promise.resolve();
  #failed = false;

  constructor(target: LogTarget) {
    this.#target = target;
    this.#files = runFiles(target.dir, target.id);
  }

  append(lines: NewLine[]): void {
    if (lines.length === 0) return;
    const texts = lines.map((line) =>
      JSON.stringify(line, (_, value: unknown) => value ?? undefined),
    );
    if (this.#failed || this.#unwritten.length > MAX_UNWRITTEN_BYTES) return;
    if (this.#unwritten === '') this.#writing = this.#writing.then(() => this.#write());
    this.#unwritten += `${texts.join('\n')}\n`;
  }

  async isCancelRequested(): Promise<boolean> {
    try {
      await (await opendir(this.#target.dir)).close(); // NFS remembers missing names until then
      await access(this.#files.cancel);
      return true;
    } catch {
      return false;
    }
  }

  async close(): Promise<void> {
    const closed = this.#writing.then(() => this.#file?.close()).catch(() => undefined);
    const hangs = await Promise.race([closed, sleep(CLOSE_WAIT_MS, true, { ref: false })]);
    if (hangs) this.#warn('the disk does not answer');
  }

  #warn(cause: string): void {
    this.#target.warn(
      `Cannot write a run log in ${this.#target.dir}: ${cause}. The job goes on. Choose another folder with --dir or WARPWATCH_DIR.`,
    );
  }

  async #write(): Promise<void> {
    const text = this.#unwritten;
    this.#unwritten = '';
    try {
      if (this.#failed) return;
      if (!this.#file) await mkdir(this.#target.dir, { recursive: true, mode: 0o700 });
      this.#file ??= await open(this.#files.log, 'a');
      await this.#file.appendFile(text);
    } catch (error) {
      this.#failed = true;
      this.#warn(causeOf(error));
    }
  }
}
