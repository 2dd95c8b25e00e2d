import type { WriteStream } from 'node:tty';
import { plainText } from '../core/log/text.ts';
import { OUT_OF_MEMORY } from '../core/run/failures.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { formatFailure, formatRunning } from '../core/words/activity.ts';
import { formatError } from '../core/words/format.ts';
import { formatLeak, LEAK_ADVICE } from '../core/words/memory.ts';
import { isTerminalTaken } from '../exec/process/system-calls.ts';
import type { CommandListener } from '../exec/watched-command.ts';
import { HAS_NATIVE_PARENT } from '../system/wrapper-process.ts';
import { activityLines, statusText } from './terminal/activity-text.ts';
import { Milestones } from './terminal/milestones.ts';
import { plainLine } from './terminal/run-text.ts';
import { canRedraw, widthOf } from './terminal/screen.ts';
import { SharedStream } from './terminal/shared-stream.ts';
import { StatusLine } from './terminal/status-line.ts';
import { hasTabProgress, NO_TAB_PROGRESS, tabProgressOf } from './terminal/tab-progress.ts';

const NAMED_AFTER_SECONDS = 1;
/** In a pipe, a shorter kernel gets just the line for its end. */
const FOLLOWED_AFTER_SECONDS = 5;
const MAX_MESSAGES = 50;

/** Shows a command's progress between the lines of its output, which it never draws over. */
export class ExecView implements CommandListener {
  readonly marksTerminal: boolean;
  readonly #terminal: WriteStream & { fd: number };
  readonly #stream: SharedStream;
  readonly #quiet: boolean;
  readonly #status: StatusLine | null;
  readonly #milestones = new Milestones();
  readonly #printedTopics = new Set<string>();
  /** Messages that wait until a pager or a prompt gives the terminal back. */
  #held: string[] = [];
  #isMidLine = false;
  /** The last progress code sent to the terminal's tab. Null if the tab cannot show progress. */
  #tab: string | null;

  constructor(terminal: WriteStream & { fd: number }, quiet: boolean) {
    this.#terminal = terminal;
    this.#stream = new SharedStream(terminal.fd);
    this.#quiet = quiet;
    this.marksTerminal = !quiet && canRedraw(terminal) && HAS_NATIVE_PARENT;
    this.#status = this.marksTerminal ? new StatusLine(terminal, this.#stream) : null;
    this.#tab = this.marksTerminal && hasTabProgress(process.env) ? NO_TAB_PROGRESS : null;
  }

  readonly warn = (message: string): void => this.#printOnce(message, message);

  tell(message: string): void {
    if (!this.#quiet) this.warn(message);
  }

  noteMidLine(isMidLine: boolean): void {
    this.#isMidLine = isMidLine;
  }

  update(command: Snapshot, kernels: Snapshot[]): void {
    const { activity } = command;
    if (this.#isTaken()) this.#status?.letGo();
    else this.#flush();
    if (this.#quiet || !activity) return;
    for (const kernel of kernels) {
      const isMilestone = this.#milestones.reached(kernel);
      const isLong = !this.#status && (kernel.elapsedSeconds ?? 0) > FOLLOWED_AFTER_SECONDS;
      if (isMilestone && (isLong || kernel.state !== 'running')) this.#print(plainLine(kernel));
    }
    if (this.#tab !== null)
      this.#showInTab(isLive(command.state) ? tabProgressOf(command) : NO_TAB_PROGRESS);
    if (!isLive(command.state)) {
      this.#status?.remove();
      if (command.error?.name === 'NotStarted') return;
      for (const line of activityLines(
        activity,
        command.state === 'failed',
        widthOf(this.#terminal) - 11,
      )) {
        if (!this.#printedTopics.has(line)) this.#print(line);
      }
      const { error } = command;
      const isAdvised = activity.failures.some(({ advice }) => advice === error?.hint);
      if (error?.code === OUT_OF_MEMORY)
        this.warn([formatError(error), !isAdvised && error.hint].filter(Boolean).join(' '));
      // It comes last, since a launcher's own report of a failure fills the screen.
      if (command.ranks?.holdup) this.warn(command.ranks.holdup.summary);
      return;
    }
    // Until it uses CUDA it may be any program, such as a pager that is about to start.
    if (
      this.#status &&
      (activity.verdict !== 'no-cuda' || command.progress) &&
      isTerminalTaken(this.#terminal.fd) === false
    ) {
      this.#status.show((width) => statusText(command, kernels, width));
    }
    const elapsed = command.elapsedSeconds ?? 0;
    // A stall is worth a line that stays, on a terminal too.
    if (this.#milestones.reached(command) && elapsed > 1 && (!this.#status || command.stall))
      this.#print(plainLine(command));
    if (activity.verdict === 'unknown' || activity.hint) {
      this.warn([activity.summary, activity.hint ?? ''].join(' ').trim());
    }
    for (const kernel of activity.running) {
      if (!kernel.whyNoBar || kernel.ageSeconds < NAMED_AFTER_SECONDS) continue;
      this.#printOnce(kernel.label, `Running ${formatRunning(kernel)}. ${kernel.whyNoBar}`);
    }
    const leak = formatLeak(command.memory);
    if (leak) this.#printOnce('leak', `${leak} ${LEAK_ADVICE}`);
    const fault = activity.failures.find(({ status }) => status === 'fatal');
    if (fault) this.#printOnce('fault', formatFailure(fault));
  }

  removeStatusRow(): void {
    this.#status?.remove();
  }

  close(): Promise<void> {
    // A pager after a pipe outlives the program, and our summary would be written over its page.
    if (!this.#isTaken()) this.#flush();
    return this.#stream.drained();
  }

  #showInTab(code: string): void {
    if (code !== this.#tab) this.#stream.write((this.#tab = code));
  }

  #printOnce(topic: string, message: string): void {
    if (this.#printedTopics.has(topic) || this.#printedTopics.size >= MAX_MESSAGES) return;
    this.#printedTopics.add(topic);
    this.#print(message);
  }

  #print(message: string): void {
    this.#held = [...this.#held, `warpwatch: ${plainText(message, 4000)}\n`].slice(-MAX_MESSAGES);
    if (!this.#isTaken()) this.#flush();
  }

  #isTaken(): boolean {
    return this.#terminal.isTTY && !!isTerminalTaken(this.#terminal.fd);
  }

  #flush(): void {
    // A row of spaces wraps only if the program is in mid-line, as after its own bar.
    const { columns } = this.#terminal;
    const freshLine = this.marksTerminal && columns ? `${' '.repeat(columns)}\r` : '';
    for (const line of this.#held.splice(0)) {
      this.#stream.write((freshLine || (this.#isMidLine ? '\n' : '')) + line);
      this.#isMidLine = false;
    }
  }
}
