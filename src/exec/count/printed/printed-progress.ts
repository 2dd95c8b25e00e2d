/** What `--progress` reads: the program's output or a file, with a pattern or with none. */
import type { PacedValues } from '../paced-values.ts';
import { AutoReader } from './auto-reader.ts';
import { PatternReader } from './pattern-reader.ts';
import type { Pattern } from './pattern.ts';
import { PrintedCount, type Printed } from './printed-count.ts';
import { ProgressFile } from './progress-file.ts';
import { ScreenLines } from './screen-lines.ts';

export interface CountRule {
  pattern: Pattern | 'auto';
  /** The total to use if the program prints none. */
  total: number | null;
  /** A file to read in place of the program's output. */
  file: string | null;
}

export interface CountListener {
  warn(message: string): void;
  /** For news that is no warning. */
  tell(message: string): void;
}

interface Job {
  now(): number;
  /** Is called after each line that says something. */
  changed(): void;
}

const A_DRAWN_BAR = /%\||━|it\/s|s\/it|s\/step/;
const MOST_HELD_LINES = 4096;
const HOW_TO_FLUSH =
  'If the program holds its output back, make it flush, as "python -u" and "stdbuf -oL" do.';

export class PrintedProgress {
  readonly printed: PrintedCount;
  /** What else counts for the program. `auto` leaves the lines that those draw alone. */
  #others: 'none' | 'bars' | 'fit' = 'none';
  readonly #rule: CountRule;
  readonly #listener: CountListener;
  readonly #reader: AutoReader | PatternReader;
  readonly #job: Job;
  readonly #file: ProgressFile | null;
  readonly #streams = new Map<number, ScreenLines>();
  /** A bar's drawing comes before the news that Python counts it, so it and the lines after it wait. */
  readonly #held: { line: string; t: number; hasWaited: boolean }[] = [];

  constructor(rule: CountRule, values: PacedValues, listener: CountListener, job: Job) {
    this.#rule = rule;
    this.#listener = listener;
    this.printed = new PrintedCount(rule.total);
    this.#reader =
      rule.pattern === 'auto'
        ? new AutoReader(values, (message) => listener.tell(message))
        : new PatternReader(rule.pattern, values, (message) => listener.warn(message));
    this.#job = job;
    this.#file = rule.file ? new ProgressFile(rule.file, this.#take) : null;
    if (this.#file) this.#streams.set(0, this.#file.lines);
  }

  get isAuto(): boolean {
    return this.#reader instanceof AutoReader;
  }

  noteOther(kind: 'bars' | 'fit'): void {
    this.#others = kind;
  }

  takeOutput(bytes: Buffer, descriptor: number): void {
    if (this.#file) return;
    const lines = this.#streams.get(descriptor) ?? new ScreenLines(this.#take);
    this.#streams.set(descriptor, lines);
    lines.push(bytes);
  }

  /** Call it after each read of Python's counts. */
  async read(): Promise<void> {
    this.#release(this.#held.findLastIndex(({ hasWaited }) => hasWaited) + 1);
    for (const one of this.#held) one.hasWaited = true;
    await this.#file?.read();
    const { pattern } = this.#rule;
    for (const lines of this.#streams.values()) {
      lines.settle();
      if (
        lines.hasMetOtherEncoding &&
        pattern !== 'auto' &&
        !pattern.isAscii &&
        !this.printed.count
      )
        this.#listener.warn(
          '--progress is reading text that is not UTF-8, where only ASCII letters can match. In the pattern, write \\S* for the others.',
        );
    }
  }

  /** Takes a last line that has no end. */
  finish(): void {
    for (const lines of this.#streams.values()) lines.finish();
    this.#release(this.#held.length);
  }

  warnOfNoCount(): void {
    const reader = this.#reader;
    if (!(reader instanceof AutoReader)) {
      const where = this.#rule.file ? ` of ${this.#rule.file}` : '';
      return this.#listener.warn(
        `--progress has matched no line${where}. Check the pattern. ${HOW_TO_FLUSH}`,
      );
    }
    const fix = String.raw`Give a pattern, such as 'step (\d+) of (\d+)'.`;
    this.#listener.warn(
      reader.doubt
        ? `--progress auto has taken no count, since ${reader.doubt}. ${fix}`
        : `--progress auto has found no count that rises. ${fix} ${HOW_TO_FLUSH}`,
    );
  }

  readonly #take = (line: string): void => {
    const mayBeCounted = this.isAuto && this.#others === 'none' && A_DRAWN_BAR.test(line);
    const mustWait = mayBeCounted || this.#held.length > 0;
    this.#held.push({ line, t: this.#job.now(), hasWaited: false });
    if (!mustWait || this.#held.length > MOST_HELD_LINES) this.#release(this.#held.length);
  };

  #release(count: number): void {
    for (const { line, t } of this.#held.splice(0, count)) {
      const printed = this.#read(line);
      if (!printed) continue;
      this.printed.take(printed, t);
      this.#job.changed();
    }
  }

  #read(shown: string): Printed | null {
    // Where the output goes to a file, our own lines are in it too.
    const [line = ''] = shown.split('warpwatch: ');
    if (this.#reader instanceof PatternReader) return this.#reader.read(line);
    if (this.#others === 'fit' || (this.#others === 'bars' && A_DRAWN_BAR.test(line))) return null;
    return this.#reader.read(line);
  }
}
