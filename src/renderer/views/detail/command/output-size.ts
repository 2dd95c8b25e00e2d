import { clamp } from '../../../../core/clamp.ts';

export const FONT_SIZE = 12;
const CELL_WIDTH = FONT_SIZE * 0.61;
/** The page's and the panel's margins, and two scroll bars. */
const AROUND = 110;
/** From this width, a run's detail has a side column, with the output in it. */
const TWO_COLUMNS_FROM = 1800;
const SIDE_SHARE = 0.4;

/** The width for a new command's terminal: what its output's panel has room for now. */
export function outputColumns(): number {
  const width = innerWidth * (innerWidth >= TWO_COLUMNS_FROM ? SIDE_SHARE : 1) - AROUND;
  return clamp(Math.floor(width / CELL_WIDTH), 60, 160);
}
