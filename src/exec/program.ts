import { spawn, type ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf, codeOf } from '../system/user-error.ts';
import { statFields } from '../system/writer-process.ts';
import { isUnderNohup } from './inheritance.ts';
import { withDescendants } from './process-watch.ts';
import { Sentinel } from './sentinel.ts';

const POSIX_SIGNALS = 'HUP INT QUIT TERM USR1 USR2 ALRM XCPU VTALRM PWR IO URG'
  .split(' ')
  .map((name) => `SIG${name}` as NodeJS.Signals)
  .filter((signal) => signal in constants.signals);
/** A scheduler signals a job's processes one after another. */
const ROUND_OF_SIGNALS_MS = 100;

export type Exit =
  | { code: number; signal?: undefined; problem?: string }
  | { code?: undefined; signal: NodeJS.Signals; problem?: undefined };

export interface ProgramOptions {
  env: NodeJS.ProcessEnv;
  descriptors: (number | 'ignore')[];
  temporaryDir: string;
}

/** The user's program, as our child. Each signal that is meant for it reaches it once. */
export class Program {
  readonly exit: Promise<Exit>;
  readonly sentinel: Sentinel | null;
  /** It was asked to end. */
  interrupted = false;
  #child: ChildProcess | null = null;

  constructor(command: string[], options: ProgramOptions) {
    const isPosix = process.platform !== 'win32';
    this.sentinel = isPosix ? new Sentinel(POSIX_SIGNALS, options.temporaryDir) : null;
    this.exit = this.#run(command, options);
    // On Windows the console gives Ctrl+C to the program too.
    for (const signal of isPosix ? POSIX_SIGNALS : (['SIGINT'] as const)) {
      process.on(signal, () => void this.#passOn(signal));
    }
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** As Ctrl+C would: to the program, and to all that it started. */
  async interrupt(): Promise<void> {
    this.interrupted = true;
    for (const pid of this.pid ? await withDescendants(this.pid) : []) {
      try {
        process.kill(pid, 'SIGINT');
      } catch {
        // It has ended, or belongs to another user.
      }
    }
  }

  async #run(command: string[], { env, descriptors }: ProgramOptions): Promise<Exit> {
    await this.sentinel?.ready;
    const [file = '', ...args] = isUnderNohup() ? ['nohup', '--', ...command] : command;
    try {
      const child = (this.#child = spawn(file, args, { env, stdio: descriptors }));
      if (child.pid) this.sentinel?.killIfWeAreKilled([child.pid]);
      return await new Promise((resolve, reject) => {
        child.on('error', (error) => child.pid ?? reject(error));
        child.on('exit', (code, signal) => resolve(signal ? { signal } : { code: code ?? 1 }));
      });
    } catch (error) {
      // The shell's own codes.
      return codeOf(error) === 'ENOENT' || file === ''
        ? {
            code: 127,
            problem: `${file}: command not found. Check its spelling; a program in this folder needs ./ before it.`,
          }
        : {
            code: 126,
            problem: `${file}: cannot be run: ${causeOf(error)}. Check that it is a program, and "chmod +x" it.`,
          };
    }
  }

  async #passOn(signal: NodeJS.Signals): Promise<void> {
    this.interrupted ||= signal === 'SIGINT' || signal === 'SIGTERM';
    if (!this.sentinel) return;
    const wentToGroup =
      (await this.sentinel.alsoGot(signal)) ||
      (await sleep(ROUND_OF_SIGNALS_MS), await this.sentinel.alsoGot(signal));
    if (!wentToGroup || this.#hasLeftOurGroup()) this.#child?.kill(signal);
  }

  #hasLeftOurGroup(): boolean {
    try {
      return statFields(this.pid ?? process.pid)[2] !== statFields(process.pid)[2];
    } catch {
      return false;
    }
  }
}
