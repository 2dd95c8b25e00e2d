import { TOO_LONG } from './flaws.ts';
import { plainSample } from './plain-sample.ts';
import { MAX_LINE_BYTES, parseLine, type ParsedLine } from './schema.ts';

// Whole samples and block maps, each followed by another sample or map. They are passed over in
// fixed numbers, so that lines are counted without being looked at twice.
const SAMPLE = String.raw`\{"t":\d+(?:\.\d+)?,"done":\d+(?:,"part":0\.\d+)?\}\n`;
const BLOCKS = String.raw`\{"type":"blocks",[^\n]*\}\n`;
const inRuns = (line: string): { lines: number; pattern: RegExp }[] =>
  [32, 4, 1].map((lines) => ({ lines, pattern: new RegExp(`(?:${line}){${lines}}`, 'y') }));
const SUPERSEDED = {
  ended: inRuns(`${BLOCKS}|${SAMPLE}(?=\\{"t":|\\{"type":"blocks")`),
  // With no end line, the last sample has the count.
  lost: inRuns(`${SAMPLE}(?=\\{"t":)`),
};
const OVERLONG: ParsedLine = { type: 'broken', flaw: TOO_LONG };
const NEWLINE = 10;
const START_UP_LINES = 200;

// Each piece is cut at a newline, so no decoder has to remember half a character.
const decoder = new TextDecoder();

/** Turns a log's bytes, in pieces cut anywhere, into its lines. */
export class LogReader {
  /** Passes over what only the run's course needs: for a log that has ended, or whose writer has gone. */
  skims: keyof typeof SUPERSEDED | null = null;
  /** That of the line to come. */
  lineNumber = 1;

  readonly #onLine: (line: ParsedLine, lineNumber: number) => void;
  #partial: Uint8Array[] = [];
  #partialBytes = 0;
  /** The count's first change is never passed over, since a run's overall rate needs it. */
  #hasFirstChange = false;

  constructor(onLine: (line: ParsedLine, lineNumber: number) => void) {
    this.#onLine = onLine;
  }

  get inMidLine(): boolean {
    return this.#partialBytes > 0;
  }

  push(bytes: Uint8Array): void {
    const whole = bytes.lastIndexOf(NEWLINE) + 1;
    const first = whole > 0 && this.inMidLine ? bytes.indexOf(NEWLINE) + 1 : 0;
    if (first > 0) {
      this.#extend(bytes.subarray(0, first));
      this.#onLine(this.#parsePartial(), this.lineNumber++);
      [this.#partial, this.#partialBytes] = [[], 0];
    }
    if (whole > first) this.#takeLines(decoder.decode(bytes.subarray(first, whole)));
    if (whole < bytes.length) this.#extend(bytes.subarray(whole));
    this.#takeUnterminatedEnd();
  }

  #takeLines(text: string): void {
    for (let at = 0; at < text.length;) {
      if (this.skims && this.#hasFirstChange) at = this.#skim(text, at, this.skims);
      if (at === text.length) return;
      const end = text.indexOf('\n', at);
      const line =
        plainSample(text, at, end) ??
        (end - at > MAX_LINE_BYTES ? OVERLONG : parseLine(text.slice(at, end)));
      if (!this.#hasFirstChange) this.#lookForFirstChange(line);
      this.#onLine(line, this.lineNumber++);
      at = end + 1;
    }
  }

  #lookForFirstChange(line: ParsedLine): void {
    this.#hasFirstChange =
      (line.type === 'sample' && line.done > 0n) || this.lineNumber > START_UP_LINES;
  }

  /** Returns where the next line that matters begins. */
  #skim(text: string, from: number, kind: keyof typeof SUPERSEDED): number {
    let at = from;
    for (const { lines, pattern } of SUPERSEDED[kind]) {
      for (pattern.lastIndex = at; pattern.test(text); at = pattern.lastIndex) {
        this.lineNumber += lines;
      }
    }
    return at;
  }

  #extend(bytes: Uint8Array): void {
    this.#partialBytes += bytes.length;
    if (this.#partialBytes > MAX_LINE_BYTES) this.#partial = [];
    else this.#partial.push(new Uint8Array(bytes)); // a copy: the bytes are only lent
  }

  #parsePartial(): ParsedLine {
    if (this.#partialBytes > MAX_LINE_BYTES) return OVERLONG;
    const line = new Uint8Array(this.#partialBytes);
    this.#partial.reduce((at, piece) => (line.set(piece, at), at + piece.length), 0);
    return parseLine(decoder.decode(line));
  }

  // A last line without its newline is still being written, unless it is a whole end line.
  #takeUnterminatedEnd(): void {
    const lastByte = this.#partial.at(-1)?.findLast((byte) => byte > 32);
    const line = lastByte === '}'.charCodeAt(0) ? this.#parsePartial() : null;
    if (!line || (line.type === 'broken' ? line.meant : line.type) !== 'end') return;
    [this.#partial, this.#partialBytes] = [[], 0];
    this.#onLine(line, this.lineNumber);
  }
}

/** Whether the last of these bytes are an end line that gives the count. */
export function endsWithLastCount(ending: Uint8Array): boolean {
  const line = parseLine(decoder.decode(ending.subarray(ending.lastIndexOf(NEWLINE, -2) + 1)));
  return line.type === 'end' && line.done !== null && line.t !== null;
}
