/* eslint-disable no-control-regex */
/** A bar moves back over what it drew: with a carriage return, a backspace or an escape code. */
const MOVES_BACK = /\r(?!\n)|[\b]|\x1b\[\d*[ADFGHJK]/;
const CHANGES_ROW = /\n|\x1b\[(\d*)[AF]/g;
/** It may first end a bar's unfinished line. */
const OUR_LINE = /\n?warpwatch: .*\n/g;
const MOST_BYTES_READ = 4096;

/** Tells a print from a bar's redraw in one stream: only a print leaves the output longer. */
export class PrintedLines {
  /** How many rows the cursor is above the lowest that it has been on. */
  #rowsUp = 0;

  /** Returns whether the bytes hold a print. */
  take(bytes: Buffer): boolean {
    const text = bytes
      .toString('latin1', Math.max(0, bytes.length - MOST_BYTES_READ))
      .replace(OUR_LINE, '');
    if (!text) return false;
    let newRows = 0;
    for (const [, up] of text.matchAll(CHANGES_ROW)) {
      if (up !== undefined) this.#rowsUp += Number(up || 1);
      else if (this.#rowsUp > 0) this.#rowsUp--;
      else newRows++;
    }
    return newRows > 0 || (!text.includes('\n') && !MOVES_BACK.test(text));
  }
}
