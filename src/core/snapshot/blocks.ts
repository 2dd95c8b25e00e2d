/** Reading a block map. */
import { MAX_CELLS } from '../log/protocol.ts';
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
  const size = Math.ceil(blockCount(grid) / MAX_CELLS);
  return [...cells].map((letter, index) => ({
    firstBlock: index * size,
    blocks: Math.min(size, blockCount(grid) - index * size),
    finished: 'abcdefghi'.indexOf(letter.toLowerCase()) / 8,
    running: letter < 'a',
  }));
}
