/** Cuts a program's output into lines, of which each redraw of a bar is one. */
import { StringDecoder } from 'node:string_decoder';
import stripAnsi from 'strip-ansi';

/** A pattern can take long on a long line. */
const MAX_LINE = 2000;
const MAX_UNFINISHED_LINE = 64 << 10;

/* eslint-disable no-control-regex */
/** A line's end, a move of the cursor to another line or column, or a step back. */
const BREAK = /([\r\n\f\v\u0085\u2028]|\x1b(?:\[[\d;]*[ABEFGHfu]|[8M])|\x08+|\x1b\[\d*D)/;
/** A terminal shows nothing for these. Without them, digits in UTF-16 or Latin-1 read as in UTF-8. */
const UNSEEN = /[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ufffd]/g;

function stepsBack(code: string): number | null {
  if (code.startsWith('\b')) return code.length;
  return code.endsWith('D') ? Number(code.slice(2, -1)) || 1 : null;
}

export class ScreenLines {
  hasMetOtherEncoding = false;
  readonly #take: (line: string) => void;
  readonly #decoder = new StringDecoder();
  #rest = '';
  #isRedrawn = false;
  #isFresh = false;

  constructor(take: (line: string) => void) {
    this.#take = take;
  }

  push(bytes: Buffer): void {
    const text = this.#decoder.write(bytes).replaceAll('\0', '');
    this.hasMetOtherEncoding ||= text.includes('\ufffd');
    const [first = '', ...pieces] = (this.#rest + text).split(BREAK);
    let line = first;
    for (let at = 0; at < pieces.length; at += 2) {
      const [code = '', next = ''] = pieces.slice(at, at + 2);
      const [back, shown] = [stepsBack(code), this.#give(line)];
      line = (back === null ? '' : shown.slice(0, -back)) + next;
      this.#isRedrawn = code !== '\n';
    }
    [this.#rest, this.#isFresh] = [line.slice(-MAX_UNFINISHED_LINE), true];
  }

  /**
   * Call it between reads. A bar's last drawing has no end, and is taken once no more has come. Any
   * other unfinished line may have been cut in the middle of a number, where a buffer was full.
   */
  settle(): void {
    if (this.#isRedrawn && !this.#isFresh) this.#give(this.#rest);
    [this.#isRedrawn, this.#isFresh] = [this.#isRedrawn && this.#isFresh, false];
  }

  /** Takes a last line that has no end. */
  finish(): void {
    this.push(Buffer.from('\n'));
  }

  /** Forgets an unfinished line, whose end will not come. */
  drop(): void {
    this.#rest = '';
  }

  #give(line: string): string {
    const shown = stripAnsi(line.slice(0, MAX_LINE)).replace(UNSEEN, '');
    if (shown) this.#take(shown);
    return shown;
  }
}
