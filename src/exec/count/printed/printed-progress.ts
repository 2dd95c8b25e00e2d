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

const A_DRAWN_BAR = /%\||━|it\/s|s\/it|s\/step/;
const HOW_TO_FLUSH =
  'If the program holds its output back, make it flush, as "python -u" and "stdbuf -oL" do.';

export class PrintedProgress {
  readonly printed: PrintedCount;
  /** What else counts for the program. `auto` leaves the lines that those draw alone. */
  #others: 'none' | 'bars' | 'fit' = 'none';
  readonly #rule: CountRule;
  readonly #listener: CountListener;
  readonly #reader: AutoReader | PatternReader;
  readonly #take: (line: string) => void;
  readonly #file: ProgressFile | null;
  readonly #streams = new Map<number, ScreenLines>();

  /** `changed` is called after each line that says something. */
  constructor(
    rule: CountRule,
    values: PacedValues,
    listener: CountListener,
    job: { now(): number; changed(): void },
  ) {
    this.#rule = rule;
    this.#listener = listener;
    this.printed = new PrintedCount(rule.total);
    this.#reader =
      rule.pattern === 'auto'
        ? new AutoReader(values, (message) => listener.tell(message))
        : new PatternReader(rule.pattern, values, (message) => listener.warn(message));
    this.#take = (line) => {
      const printed = this.#read(line);
      if (!printed) return;
      this.printed.take(printed, job.now());
      job.changed();
    };
    this.#file = rule.file ? new ProgressFile(rule.file, this.#take) : null;
    if (this.#file) this.#streams.set(0, this.#file.lines);
  }

  get isAuto(): boolean {
    return this.#reader instanceof AutoReader;
  }

  /** What `auto` has found so far may have been drawn by that bar. */
  noteOther(kind: 'bars' | 'fit'): void {
    if (this.#reader instanceof AutoReader && this.#others === 'none') {
      this.#reader.forgetSteps();
      this.printed.forgetSteps();
    }
    this.#others = kind;
  }

  takeOutput(bytes: Buffer, descriptor: number): void {
    if (this.#file) return;
    const lines = this.#streams.get(descriptor) ?? new ScreenLines(this.#take);
    this.#streams.set(descriptor, lines);
    lines.push(bytes);
  }

  async read(): Promise<void> {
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

  #read(shown: string): Printed | null {
    // Where the output goes to a file, our own lines are in it too.
    const [line = ''] = shown.split('warpwatch: ');
    if (this.#reader instanceof PatternReader) return this.#reader.read(line);
    if (this.#others === 'fit' || (this.#others === 'bars' && A_DRAWN_BAR.test(line))) return null;
    return this.#reader.read(line);
  }
}
