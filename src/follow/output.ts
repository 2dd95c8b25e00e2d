/** A command's output: all of it if the window started the command, and else its end. */
import type { OutputPiece } from '../core/contracts/app-contract.ts';
import { withStarredSecrets } from '../core/log/masked-terminal.ts';
import { maskOutput } from '../core/log/text.ts';
import { LAST_OUTPUT_BYTES } from '../system/run-files.ts';
import type { SideFiles } from './side-files.ts';

const PIECE_BYTES = 1 << 20;
const MARGIN_BYTES = 8 << 10;

/** A file that holds only the end is written anew each time, so a small one is always given whole. */
const startFor = (from: number): number => (from <= LAST_OUTPUT_BYTES ? 0 : from);

export async function outputFrom(files: SideFiles, from: number): Promise<OutputPiece | null> {
  const start = startFor(from);
  const slice = await files.slice('.out', start, PIECE_BYTES);
  return slice && { ...slice, from: start };
}

/** The same, masked. It reads a margin on both sides, where a secret's name or its end may be. */
export async function maskedOutputFrom(
  files: SideFiles,
  from: number,
): Promise<OutputPiece | null> {
  const start = startFor(from);
  const before = Math.min(start, MARGIN_BYTES);
  const slice = await files.slice('.out', start - before, before + PIECE_BYTES + MARGIN_BYTES);
  if (!slice) return null;
  const bytes = withStarredSecrets(slice.bytes).slice(before, before + PIECE_BYTES);
  return { from: start, size: slice.size, bytes };
}

export async function lastOutput(files: SideFiles): Promise<string | null> {
  const text = await files.read('.out', LAST_OUTPUT_BYTES);
  return text && maskOutput(text);
}

/** For a command that printed elsewhere, so that the file is only a copy of the end. */
export async function keptOutput(files: SideFiles): Promise<OutputPiece | null> {
  const text = await lastOutput(files);
  const bytes = new TextEncoder().encode(text ?? '');
  return text === null ? null : { from: 0, size: bytes.length, bytes };
}

/** The output as its terminal shows it. `columns` is null for a command that had none. */
export async function* plainOutput(
  files: SideFiles,
  columns: number | null,
): AsyncGenerator<string> {
  // Loaded late: no command needs it.
  const screen = new (await import('./screen-text.ts')).ScreenText(columns);
  const decoder = new TextDecoder();
  for (let from = 0, end = Infinity; from < end;) {
    const slice = await files.slice('.out', from, PIECE_BYTES);
    if (!slice?.bytes.length) break;
    [from, end] = [from + slice.bytes.length, Math.min(end, slice.size)];
    yield await screen.write(decoder.decode(slice.bytes, { stream: true }));
  }
  yield screen.end();
}
