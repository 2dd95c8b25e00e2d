/** What a browser and `warpwatch serve` say to each other. Each request is a POST to the page's own address. */
import * as z from 'zod';
import type { Sensors } from '../gpu/sensors.ts';
import type { RunsUpdate } from './runs-update.ts';

export const ANSWERED = ['machine', 'output', 'why', 'cancel', 'picture', 'detail'] as const;
/** These are answered with a file. */
export const DOWNLOADS = ['exportRuns', 'saveOutput', 'saveReport'] as const;

/** How far a viewer has got. The server keeps nothing for it, so one that stalls costs nothing. */
export const cursor = z.object({
  /** Tells one start of the server from the next. */
  server: z.string(),
  /** The viewer has every change of state up to this version. */
  version: z.number(),
  /** It has every figure up to this version, as of this time on the server's clock. */
  wholeVersion: z.number(),
  wholeAt: z.number(),
});
export type Cursor = z.infer<typeof cursor>;

export const changesQuery = z.object({
  cursor: cursor.nullable(),
  /** The runs in view. */
  focus: z.array(z.string().max(2048)).max(500),
});
export type ChangesQuery = z.infer<typeof changesQuery>;

export interface Changes extends RunsUpdate {
  cursor: Cursor;
  /** `runs` are all that there are. */
  isFresh: boolean;
  dir: string;
  sensors: Sensors[];
}
