/** A tracker as text, so that a long log need not be read twice. Only the same build can thaw it. */
import { parse, stringify } from 'devalue';
import { Corners } from '../estimate/corners.ts';
import { Estimator } from '../estimate/eta.ts';
import { Pauses } from '../estimate/pauses.ts';
import { Projection } from '../estimate/projection.ts';
import { Staircase } from '../estimate/staircase.ts';
import { Rhythm } from '../verdict/rhythm.ts';
import { Converging } from './converging.ts';
import { CountSeries } from './count-series.ts';
import { EvidenceKeeper } from './evidence-keeper.ts';
import { GpuUse } from './gpu-use.ts';
import { KernelNames } from './kernel-names.ts';
import { FirstAndLatest, RecentValues } from './kept.ts';
import { MemoryTrend } from './memory-trend.ts';
import { Motion } from './motion.ts';
import { Moves } from './moves.ts';
import { OwnCount } from './own-count.ts';
import { PartHistory } from './part-history.ts';
import { RankHistory } from './rank-history.ts';
import { RunTracker } from './tracker.ts';
import { Values } from './values.ts';

type Part = new (...values: never[]) => object;

/** All that a tracker is made of. Their fields are `private`, since a `#field` cannot be copied. */
export const TRACKER_PARTS: Record<string, Part> = {
  Converging,
  Corners,
  CountSeries,
  Estimator,
  EvidenceKeeper,
  FirstAndLatest,
  GpuUse,
  KernelNames,
  MemoryTrend,
  Motion,
  Moves,
  OwnCount,
  PartHistory,
  Pauses,
  Projection,
  RankHistory,
  RecentValues,
  Rhythm,
  RunTracker,
  Staircase,
  Values,
};

const forEachPart = <T>(make: (part: Part) => T): Record<string, T> =>
  Object.fromEntries(Object.entries(TRACKER_PARTS).map(([name, part]) => [name, make(part)]));

const FREEZERS = forEachPart((part) => (value: unknown) => value instanceof part && { ...value });
const THAWERS = forEachPart((part) => (fields: object) => Object.assign(new part(), fields));

/** `value` is plain data, with trackers anywhere in it. */
export const freeze = (value: object): string => stringify(value, FREEZERS);

export const thaw = (text: string): unknown => parse(text, THAWERS);
