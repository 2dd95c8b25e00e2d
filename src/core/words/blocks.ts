import type { Grid, StuckBlocks } from '../snapshot/blocks.ts';

/** As `blockIdx` has it: 17, or (1, 2) in a grid of more dimensions. */
export function formatBlock(index: number, [x, y, z]: Grid): string {
  const position = [index % x, Math.floor(index / x) % y, Math.floor(index / (x * y))];
  return y * z === 1 ? String(index) : `(${position.slice(0, z === 1 ? 2 : 3).join(', ')})`;
}

export function formatStuckBlocks({ count, blocks, grid }: StuckBlocks, most = 8): string {
  const named = blocks.slice(0, most).map((block) => formatBlock(block, grid));
  const rest =
    count > named.length ? ` and ${(count - named.length).toLocaleString('en-US')} more` : '';
  return count === 1
    ? `block ${named[0]} has not finished`
    : `blocks ${named.join(', ')}${rest} have not finished`;
}
