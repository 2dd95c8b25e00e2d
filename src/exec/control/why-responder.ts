import { access, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { LAUNCHES_TO_KNOW } from '../../core/verdict/limits.ts';
import { collectStacks, requestText } from '../../system/look.ts';
import type { ReportTotals } from '../gpu/report-totals.ts';
import type { UsageRecorder } from '../idle/usage-recorder.ts';
import type { WrittenRun } from '../log/written-run.ts';
import { within } from '../log/clock.ts';
import type { PartsRecorder } from '../parts/parts-recorder.ts';
import type { RanksRecorder } from '../ranks/ranks-recorder.ts';

/** A process that the debugger has let go needs a moment to report again. */
const RECOVERY_MS = 250;
const DISK_MS = 10_000;
const MOST_RECOVERY_WAITS = 20;
/** A thread that began a driver call this recently may begin another while a debugger attaches. */
const RECENT_CALL_SECONDS = 2;

interface Job {
  run: WrittenRun;
  reports: ReportTotals;
  parts: PartsRecorder;
  ranks: RanksRecorder;
  usage: UsageRecorder;
  /** The command's first process, and then those that use CUDA. */
  mainPids(): number[];
  now(): number;
}

const textOf = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');
const inodeOf = async (path: string): Promise<number | undefined> =>
  (await stat(path).catch(() => null))?.ino;

/** Answers `warpwatch why` for a command, and logs what it finds. */
export class WhyResponder {
  readonly #job: Job;
  #latest: Promise<unknown> = Promise.resolve();
  /** Looks that are under way, or wait their turn. */
  #waiting = 0;
  #debuggers = 0;

  constructor(job: Job) {
    this.#job = job;
  }

  /** True while our debugger may be disturbing the processes, so that they are no evidence of a stall. */
  get isDisturbing(): boolean {
    return this.#debuggers > 0;
  }

  /** A request that comes during a look waits, since both would write the same files. */
  async answerIfAsked(stem: string): Promise<void> {
    if (this.#waiting > 0) return;
    try {
      await access(`${stem}.ask`);
      await rename(`${stem}.ask`, `${stem}.asked`);
    } catch {
      return;
    }
    const isThorough = (await textOf(`${stem}.asked`)).trim() === requestText(true).trim();
    this.#inTurn(() => this.#look(stem, isThorough)).catch(() => undefined);
  }

  /** Looks unasked, and returns the transcript once the log has what it found. */
  answerNow(stem: string, isThorough: boolean): Promise<string> {
    return this.#inTurn(async () => {
      // A stall's message and its stop wait for this look, so a disk that hangs must end it.
      if ((await within(DISK_MS, writeFile(`${stem}.asked`, requestText(isThorough)))) === null)
        throw new Error('The folder of logs does not answer, so the job was not looked at.');
      return this.#look(stem, isThorough);
    });
  }

  #inTurn(look: () => Promise<string>): Promise<string> {
    this.#waiting++;
    const done = this.#latest.then(look).finally(() => this.#waiting--);
    this.#latest = done.catch(() => undefined);
    return done;
  }

  async #look(stem: string, isThorough: boolean): Promise<string> {
    const { run, parts, usage } = this.#job;
    const line = await parts.logNow().catch(() => null);
    await usage.logNow('asked').catch(() => undefined);
    const t = this.#job.now();
    const known = [...(line ? [`@@ parts ${JSON.stringify(line)}`] : []), ...this.#gpuLines(t)];
    const collect = async (): Promise<string> => {
      const earlier = await inodeOf(`${stem}.why`);
      await collectStacks(stem, this.#job.mainPids(), known);
      // An earlier answer's finding would be logged for whichever kernel runs now.
      if ((await inodeOf(`${stem}.why`)) === earlier)
        throw new Error('The look at the job left no answer. Check for a full disk.');
      const transcript = await textOf(`${stem}.why`);
      const finding = (['waits', 'works'] as const).find(
        (one) => transcript.split('\n', 2)[1] === `@@ finding ${one}`,
      );
      if (finding) run.append([{ type: 'look', t, finding }]);
      return transcript;
    };
    if (!isThorough) return collect();
    this.#debuggers++;
    try {
      return await collect();
    } finally {
      await this.#recovery();
      this.#debuggers--;
      await parts.logNow();
    }
  }

  async #recovery(): Promise<void> {
    const { reports } = this.#job;
    for (let waits = 0; waits < MOST_RECOVERY_WAITS; waits++) {
      await sleep(RECOVERY_MS);
      if (reports.reportingPids(this.#job.now()).length === reports.pids.length) return;
    }
  }

  #gpuLines(t: number): string[] {
    const { reports, parts, ranks } = this.#job;
    const [running, waiting] = [reports.running(t), reports.waiting(t)];
    const isIdle = (pid: number): boolean =>
      ![...running, ...waiting].some((one) => one.pid === pid);
    const callsDriver = (pid: number): boolean =>
      !!reports
        .calling(pid, t)
        ?.some(
          ({ thread, age, onlyQueries }) =>
            !onlyQueries &&
            age < RECENT_CALL_SECONDS &&
            !parts.isOurThread(pid, thread) &&
            !reports.cudaCall(pid, thread, t),
        );
    const reporting = reports.reportingPids(t);
    const isInCollective = (pid: number): boolean => {
      const begun = running.filter((one) => one.pid === pid && !one.waitsForStream);
      const areAll = begun.every(({ isCollective }) => isCollective);
      return areAll && (begun.length > 0 || reports.nccl.isStuck(pid));
    };
    return [
      ...ranks.pids.map((pid) => `@@ rank ${pid} ${ranks.indexOf(pid)}`),
      ...reporting.filter(isInCollective).map((pid) => `@@ collective ${pid}`),
      ...running
        .filter(({ isCopy, waitsForStream }) => !isCopy && !waitsForStream)
        .map(({ pid, name }) => `@@ runs ${pid} ${name}`),
      ...waiting.map(({ pid, call }) => `@@ waits ${pid} ${call}`),
      ...reporting.filter(isIdle).map((pid) => `@@ idle ${pid}`),
      ...reporting.filter(callsDriver).map((pid) => `@@ calls ${pid}`),
      ...reporting.flatMap((pid) => this.#feedersLine(pid, t)),
    ];
  }

  /** A kernel that has often ended with no call from a thread does not depend on that thread's calls. */
  #feedersLine(pid: number, t: number): string[] {
    const { reports } = this.#job;
    const running = reports.running(t).filter((one) => one.pid === pid);
    const callers = reports.everyCaller(pid, t);
    const isKnown =
      running.length > 0 && running.every(({ times }) => (times ?? 0) >= LAUNCHES_TO_KNOW);
    return isKnown && callers ? [`@@ feeders ${pid} ${callers.join(' ')}`] : [];
  }
}
