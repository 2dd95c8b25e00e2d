/** A run's log on its way into a report. */
import { LogReader } from '../../core/log/reader.ts';
import type { Line } from '../../core/log/schema.ts';
import { lineText } from '../../core/report/cleaning.ts';
import { Thinning } from '../../core/report/thinning.ts';
import { History } from '../../core/run/history.ts';
import type { FollowedRun } from '../../follow/followed-run.ts';
import { LogTail } from '../../follow/log-tail.ts';

/** A larger log is thinned as it is read, so that one of many days is never in memory whole. */
const MOST_WHOLE_BYTES = 2 << 20;
export const MOST_STEPS = 4000;
const MOST_STALLS = 500;

export class LogForReport {
  #thinning = new Thinning(0);
  #isThinned = false;
  readonly #history = new History('');

  static async of({ disk, files, tracker }: FollowedRun): Promise<LogForReport> {
    const log = new LogForReport();
    const reader = new LogReader((line) => {
      if (log.#history.tracker.end || line.type === 'broken' || line.type === 'ignored') return;
      log.#history.take(line);
      if (line.type === 'thinned') log.#isThinned = true;
      else log.#thinning.take(line);
    });
    let isCut = false;
    const tail = new LogTail(disk.log(files.log), {
      push: (bytes) => (isCut || reader.push(bytes), !isCut),
      restart: () => void (isCut = reader.lineNumber > 1),
    });
    await disk.unlessSilent(async () => {
      if ((await disk.stat(files.log)).size > MOST_WHOLE_BYTES)
        log.#thinning = new Thinning(tracker.t / MOST_STEPS);
      await tail.read().finally(() => tail.close());
    });
    return log;
  }

  thinTo(steps: number): void {
    const { lines, hasDropped } = this.#thinning;
    this.#isThinned ||= hasDropped;
    this.#thinning = new Thinning(this.#history.tracker.t / steps);
    for (const line of lines) this.#thinning.take(line);
  }

  get text(): string {
    const { lines, hasDropped } = this.#thinning;
    const mark: Line = { type: 'thinned', stalls: this.#history.stalls.slice(-MOST_STALLS) };
    if (this.#isThinned || hasDropped) lines.splice(1, 0, mark);
    return lines.map((line) => `${lineText(line)}\n`).join('');
  }
}
