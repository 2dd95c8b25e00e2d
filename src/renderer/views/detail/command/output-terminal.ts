/** A command's output in xterm.js. It is loaded when it is first needed. */
import { FitAddon } from '@xterm/addon-fit';
import { SearchAddon } from '@xterm/addon-search';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import type { OutputPiece } from '../../../../core/contracts/app-contract.ts';
import { FONT_SIZE } from './output-size.ts';

const MOST_LINES = 100_000;
const [BACKGROUND, MATCH, PRESENT_MATCH] = ['#0f1115', '#2c3e66', '#2459e0'];

export class OutputTerminal {
  /** How much of the file it has been given. */
  offset = 0;
  readonly #terminal = new Terminal({
    fontFamily: "ui-monospace, 'Cascadia Mono', 'DejaVu Sans Mono', monospace",
    fontSize: FONT_SIZE,
    lineHeight: 1.2,
    scrollback: MOST_LINES,
    convertEol: true,
    minimumContrastRatio: 4.5,
    cursorInactiveStyle: 'none',
    allowProposedApi: true, // for the marks on matches
    linkHandler: { activate: () => undefined }, // a program's text opens nothing
    // Programs choose their colours for a dark terminal, so it is dark in both themes.
    theme: { background: BACKGROUND, foreground: '#e9ebf0', selectionBackground: PRESENT_MATCH },
  });
  readonly #fit = new FitAddon();
  readonly #search = new SearchAddon();
  readonly #leastColumns: number;
  #beginning: Uint8Array = new Uint8Array();

  /** Narrower than the program's own terminal, its bars would wrap and pile up. */
  constructor(holder: HTMLElement, leastColumns: number) {
    this.#leastColumns = leastColumns;
    const terminal = this.#terminal;
    terminal.loadAddon(this.#fit);
    terminal.loadAddon(this.#search);
    terminal.open(holder);
    terminal.attachCustomKeyEventHandler((event) => this.#isForTheProgram(event));
    this.fit();
  }

  get hasDroppedLines(): boolean {
    return this.#terminal.buffer.normal.baseY >= MOST_LINES;
  }

  /** Of what it has been given, with the row that the cursor is on. */
  get lines(): number {
    const { baseY, cursorY } = this.#terminal.buffer.normal;
    return baseY + cursorY + 1;
  }

  fit(): void {
    const { cols = 0, rows = 0 } = this.#fit.proposeDimensions() ?? {};
    if (cols && rows) this.#terminal.resize(Math.max(cols, this.#leastColumns), rows);
  }

  async take({ from, bytes }: OutputPiece): Promise<void> {
    if (from === 0) {
      // The end of an output is saved over its earlier end.
      if (!this.#beginning.every((byte, at) => byte === bytes[at])) {
        this.#terminal.reset();
        this.offset = 0;
      }
      this.#beginning = bytes;
    }
    const fresh = bytes.subarray(Math.max(0, this.offset - from));
    this.offset = from + bytes.length;
    if (fresh.length > 0) await new Promise<void>((done) => this.#terminal.write(fresh, done));
  }

  /** Null for a program that cannot be typed to. */
  sendKeysTo(listener: ((keys: string) => void) | null): () => void {
    this.#terminal.options.disableStdin = !listener;
    const listening = listener && this.#terminal.onData(listener);
    return () => listening?.dispose();
  }

  focus(): void {
    this.#terminal.focus();
  }

  onMatches(listener: (matches: { resultIndex: number; resultCount: number }) => void): void {
    this.#search.onDidChangeResults(listener);
  }

  find(text: string, direction: 'next' | 'previous' | 'as typed'): void {
    if (!text) return void (this.#search.clearDecorations(), this.#terminal.clearSelection());
    const decorations = {
      matchBackground: MATCH,
      matchOverviewRuler: MATCH,
      activeMatchBackground: PRESENT_MATCH,
      activeMatchColorOverviewRuler: PRESENT_MATCH,
    };
    if (direction === 'previous') this.#search.findPrevious(text, { decorations });
    else this.#search.findNext(text, { decorations, incremental: direction === 'as typed' });
  }

  dispose(): void {
    this.#terminal.dispose();
  }

  /** Tab and Esc must lead out again. */
  #isForTheProgram({ key, type, ctrlKey, metaKey }: KeyboardEvent): boolean {
    const terminal = this.#terminal;
    const isReadOnly = terminal.options.disableStdin;
    const scroll = {
      PageUp: -terminal.rows,
      PageDown: terminal.rows,
      ...(isReadOnly && { ArrowUp: -1, ArrowDown: 1 }),
      ...((isReadOnly || ctrlKey) && { Home: -MOST_LINES, End: MOST_LINES }),
    }[key];
    if (scroll && type === 'keydown') terminal.scrollLines(scroll);
    const isOurs =
      (ctrlKey || metaKey) &&
      (key === 'f' || key === 'v' || (key === 'c' && terminal.hasSelection()));
    return !(scroll || isOurs || isReadOnly || key === 'Tab' || key === 'Escape');
  }
}
