/** Plays output through a terminal, so that bars which redraw, also several at once, leave only their last state. */
import xterm from '@xterm/headless';
import { maskSecrets } from '../core/log/secrets.ts';

/** As native/terminal has. */
const ROWS = 24;
const COLUMNS_OF_A_PIPE = 400;
const PIECE_LENGTH = 4096;
const CLEAR_SCROLLBACK = '\x1b[3J';
const LONGEST_LINE = 1 << 24;
/** Half of an escape code or of a character at the end of a text, or else its end. */
// eslint-disable-next-line no-control-regex
const UNFINISHED = /\x1b(\[[ -?]{0,32}|\][^\x07\x1b\n]{0,2000}\x1b?|[ -/])?$|[\ud800-\udbff]$|$/;

export class ScreenText {
  readonly #terminal: xterm.Terminal;
  /** The end of a piece, held back since it may be half of an escape code. */
  #unwritten = '';
  /** The beginning of a line that wraps into the rows still on the screen. */
  #line = '';

  constructor(columns: number | null) {
    this.#terminal = new xterm.Terminal({
      ...{ cols: columns ?? COLUMNS_OF_A_PIPE, rows: ROWS, scrollback: 4 * PIECE_LENGTH },
      ...{
        convertEol: true,
        scrollOnEraseInDisplay: true,
        allowProposedApi: true,
        logLevel: 'off',
      },
    });
  }

  /** Gives the lines that have scrolled off, and so can change no more. */
  async write(text: string): Promise<string> {
    let lines = '';
    for (let at = 0; at < text.length; at += PIECE_LENGTH) {
      const piece = this.#unwritten + text.slice(at, at + PIECE_LENGTH);
      const cut = piece.search(UNFINISHED);
      this.#unwritten = piece.slice(cut);
      const shown = piece.slice(0, cut).replaceAll(CLEAR_SCROLLBACK, '');
      await new Promise<void>((done) => this.#terminal.write(CLEAR_SCROLLBACK + shown, done));
      lines += this.#linesIn(0, this.#terminal.buffer.active.baseY);
    }
    return lines;
  }

  /** Gives what is left on the screen. */
  end(): string {
    const { baseY } = this.#terminal.buffer.active;
    const rest = this.#linesIn(baseY, baseY + ROWS);
    this.#terminal.dispose();
    return rest.replace(/^\n+$|(?<=\n)\n+$/, '');
  }

  #linesIn(from: number, to: number): string {
    const buffer = this.#terminal.buffer.active;
    let lines = '';
    for (let row = from; row < to; row++) {
      const goesOn = !!buffer.getLine(row + 1)?.isWrapped && this.#line.length < LONGEST_LINE;
      this.#line += buffer.getLine(row)?.translateToString(true) ?? '';
      if (goesOn) continue;
      lines += `${maskSecrets(this.#line.trimEnd())}\n`;
      this.#line = '';
    }
    return lines;
  }
}
