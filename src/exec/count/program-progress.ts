/** The progress that a program reports by itself: with a bar, a framework, an SDK or in what it prints. */
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { NewLine } from '../../core/log/schema.ts';
import { wholeAndPart } from '../log/whole-and-part.ts';
import { GrowingFile } from '../output/growing-file.ts';
import { monotonicSeconds } from '../log/clock.ts';
import { CountLines } from './count-lines.ts';
import { isComplete, type Count } from './count.ts';
import { PacedValues } from './paced-values.ts';
import { PrintedProgress, type CountListener, type CountRule } from './printed/printed-progress.ts';
import { PythonCounts } from './python-counts.ts';
import { ScriptParts } from './script-parts.ts';

export class ProgramProgress {
  readonly #values = new PacedValues();
  readonly #python: PythonCounts;
  readonly #output: PrintedProgress | null;
  readonly #lines = new CountLines();
  readonly #scripts = new ScriptParts();
  readonly #now: () => number;
  #barsFile: GrowingFile | null = null;
  #run: Count | null = null;
  #count: Count | null = null;
  #hasCounted = false;
  /** The epochs that `auto` has found are the rounds of a bar, and no count of their own. */
  #hasBarForEachEpoch = false;
  #total: number | null = null;

  constructor(rule: CountRule | null, listener: CountListener, now: () => number) {
    this.#now = now;
    const job = { now, changed: () => this.#choose() };
    this.#output = rule && new PrintedProgress(rule, this.#values, listener, job);
    this.#python = new PythonCounts(this.#hasPattern ? new PacedValues() : this.#values);
  }

  /** With --progress, the count that the log's samples hold in place of launches. */
  get printedDone(): number | null | undefined {
    return this.#output?.printed.done;
  }

  /** The count that the log gets. That of an SDK's run is judged in its own log. */
  get done(): number | null {
    return this.#count && this.#count.source !== 'run' ? this.#count.done : this.#output && 0;
  }

  /** Its finest count, added up over all rounds. */
  get steps(): number {
    return this.#output?.printed.steps || this.#python.steps;
  }

  /** Changes whenever any count or value does. */
  get moves(): number {
    return (this.#output?.printed.moves ?? 0) + this.#python.moves + this.#values.moves;
  }

  get mayEndInABar(): boolean {
    return this.#python.hasDrawn;
  }

  get interruptedAt(): number | null {
    return this.#python.interruptedAt;
  }

  redrewAt(pid: number): number | null {
    return this.#python.redrewAt(pid);
  }

  followPython(temporaryDir: string): void {
    const decoder = new StringDecoder();
    let rest = '';
    this.#barsFile = new GrowingFile(join(temporaryDir, 'bars'), 0, (bytes) => {
      const lines = (rest + decoder.write(bytes)).split('\n');
      rest = lines.pop() ?? '';
      for (const line of lines) {
        this.#python.take(line, { t: this.#now(), monotonic: monotonicSeconds() });
        const { count } = this.#python;
        if (count) this.#output?.noteOther(count.source === 'fit' ? 'fit' : 'bars');
        this.#choose();
      }
    });
  }

  takeUnsentCounts(pid: number, counts: Record<string, number>, t: number): void {
    this.#python.takeUnsent(pid, counts, t);
    this.#choose();
  }

  takeRun(count: Count | null): void {
    this.#run = count;
    this.#choose();
  }

  takeRunValue(name: string, value: number): void {
    if (!this.#hasPattern) this.#values.take(name, value);
  }

  takeOutput(bytes: Buffer, descriptor: number): void {
    this.#output?.takeOutput(bytes, descriptor);
  }

  async read(): Promise<void> {
    await this.#barsFile?.read();
    await this.#output?.read();
    await this.#scripts.settled;
  }

  due(t: number, last: boolean): NewLine[] {
    const total = this.#output?.printed.total ?? null;
    const isNew = total !== null && total !== this.#total;
    this.#total = total;
    return [
      ...(isNew ? [{ type: 'total', t, ...wholeAndPart('total', total) } as const] : []),
      ...this.#lines.due(t, last),
      ...this.#values.due(t, last),
    ];
  }

  async finish(hasSucceeded: boolean): Promise<void> {
    this.#output?.finish();
    if (hasSucceeded) this.#output?.printed.finish(this.#now());
    this.#choose();
    await this.#scripts.settled;
  }

  warnIfNoCount(): void {
    if (!this.#hasCounted) this.#output?.warnOfNoCount();
  }

  /** With the user's own pattern, other counts only show that the program moves. */
  get #hasPattern(): boolean {
    return !!this.#output && !this.#output.isAuto;
  }

  /** Of a bar and an SDK's run, the one that began first is around the other. */
  #choose(): void {
    const [bar, printed] = [this.#python.count, this.#output?.printed];
    const run = this.#run && this.#python.placed(this.#run);
    const isRunOuter =
      run &&
      (!bar || isComplete(bar) !== isComplete(run)
        ? !bar || isComplete(bar)
        : run.began < bar.began);
    const told = this.#hasPattern ? null : isRunOuter ? run : bar;
    const epochs = printed?.epochs ?? null;
    this.#hasBarForEachEpoch ||= !!told?.inLoop && !!epochs;
    const own = this.#hasBarForEachEpoch && !printed?.hasSteps ? null : printed?.count;
    this.#count =
      (told && isComplete(told) && own && own.movedAt > told.movedAt ? own : told) ?? own ?? null;
    this.#hasCounted ||= !!this.#count;
    this.#scripts.mark(this.#count, (count) => this.#lines.take(count, epochs));
  }
}
