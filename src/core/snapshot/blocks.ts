/** Reading a block map. */
import type { Line } from '../log/schema.ts';

export type BlockMap = Omit<Line<'blocks'>, 'type'>;
export type Grid = BlockMap['grid'];

export interface StuckBlocks {
  count: number;
  /** The first few, numbered with x varying fastest. */
  blocks: number[];
  grid: Grid;
}

export interface Cell {
  firstBlock: number;
  blocks: number;
  /** From 0 to 1, in eighths. It is 0 and 1 only when none and all have finished. */
  finished: number;
  running: boolean;
}

export const blockCount = ([x, y, z]: Grid): number => x * y * z;

/** The blocks that are running, where any is known to be; else all that have not finished. */
export function unfinishedBlocks({
  grid,
  running,
  finished,
  unfinished,
}: BlockMap): StuckBlocks | null {
  const count = running || blockCount(grid) - finished;
  return count > 0 && unfinished.length > 0 ? { count, blocks: unfinished, grid } : null;
}

export function cellsOf({ grid, cells }: BlockMap): Cell[] {
  const size = Math.ceil(blockCount(grid) / 1024);
  return [...cells].map((letter, index) => ({
    firstBlock: index * size,
    blocks: Math.min(size, blockCount(grid) - index * size),
    finished: 'abcdefghi'.indexOf(letter.toLowerCase()) / 8,
    running: letter < 'a',
  }));
}

/** As `blockIdx` has it: 17, or (1, 2) in a grid of more dimensions. */
export function formatBlock(index: number, [x, y, z]: Grid): string {
  const place = [index % x, Math.floor(index / x) % y, Math.floor(index / (x * y))];
  return y * z === 1 ? String(index) : `(${place.slice(0, z === 1 ? 2 : 3).join(', ')})`;
}

export function formatStuckBlocks({ count, blocks, grid }: StuckBlocks, most = 8): string {
  const named = blocks.slice(0, most).map((block) => formatBlock(block, grid));
  const rest =
    count > named.length ? ` and ${(count - named.length).toLocaleString('en-US')} more` : '';
  return count === 1
    ? `block ${named[0]} has not finished`
    : `blocks ${named.join(', ')}${rest} have not finished`;
}
