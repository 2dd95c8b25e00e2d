/** Tells a leak of GPU memory from an allocator that warms up, and says when it will run out. */
import { clamp } from '../clamp.ts';
import type { MemoryLine } from '../log/usage-schema.ts';
import type { Memory } from '../snapshot/usage.ts';

/** A climb must have lasted this long, and in an older run this share of its age, up to a minute. */
const [SHORTEST_SECONDS, AGE_SHARE, LONGEST_NEEDED_SECONDS] = [10, 0.1, 60];
/** It foretells at most this many times its own length, so a leak is told after a fifth of its time. */
const REACH = 4;
/** Each quarter of it must gain within this factor of their mean. */
const EVENNESS = 1.4;
/** Warming up gains less and less. A leak keeps this share of its pace from one stretch to the next. */
const LEAST_PACE = 0.8;
const WINDOW_GROWTH = 1.2;
const MOST_POINTS = 400;

interface Point {
  t: number;
  least: number;
  most: number;
}

interface Climb {
  secondsLeft: number;
}

export class MemoryTrend {
  private latest: MemoryLine | null = null;
  private points: Point[] = [];
  /** Undefined until it is asked for, since a log that is read whole needs only the last. */
  private climb: Climb | null | undefined = null;

  take(line: MemoryLine): void {
    const { t, bytes, leastBytes, isStarting } = (this.latest = line);
    this.climb = undefined;
    if (isStarting) this.points = [];
    this.points.push({ t, least: leastBytes ?? bytes, most: bytes });
    if (this.points.length > MOST_POINTS) this.points = thinned(this.points);
  }

  /** Ten thousand ended runs stay in memory. */
  end(): void {
    this.points = [];
  }

  /** A job that will end first, by `etaSeconds`, has nothing to fear. */
  memory(isRunning: boolean, percent: number | null, etaSeconds: number | null): Memory | null {
    if (!this.latest) return null;
    const { bytes, limitBytes, isCapped } = this.latest;
    if (isRunning && this.climb === undefined)
      this.climb = climbOf(this.points, limitBytes - bytes);
    const climb = isRunning ? this.climb : null;
    const left = climb?.secondsLeft ?? Infinity;
    const runsOut = left < (etaSeconds ?? Infinity);
    const isPlaced = runsOut && percent !== null && etaSeconds;
    return {
      ...{ bytes, limitBytes, isCapped },
      outInSeconds: runsOut ? Math.round(left) : null,
      outAtPercent: isPlaced ? Math.floor(percent + ((100 - percent) * left) / etaSeconds) : null,
    };
  }
}

/** Merges points into ones that lie ever further apart as they get older. */
function thinned(points: Point[]): Point[] {
  const now = points.at(-1)?.t ?? 0;
  const kept: Point[] = [];
  for (const point of points) {
    const last = kept.at(-1);
    if (!last || point.t - last.t >= (now - point.t) / 32) kept.push({ ...point });
    else
      [last.least, last.most] = [
        Math.min(last.least, point.least),
        Math.max(last.most, point.most),
      ];
  }
  return kept;
}

/** The least that was held from `t` on. A leak raises this, and a peak that is given back does not. */
function floorFrom(points: Point[], t: number): number {
  const standing = Math.max(
    0,
    points.findLastIndex((one) => one.t <= t),
  );
  return Math.min(...points.slice(standing).map(({ least }) => least));
}

const peakOf = (points: Point[]): number => Math.max(0, ...points.map(({ most }) => most));

/** Bytes a second, if it has climbed steadily for the last `seconds`. */
function steadyClimb(points: Point[], now: number, seconds: number): number | null {
  const [before = 0, ...levels] = [2, 1, 0.75, 0.5, 0.25, 0].map((ago) =>
    floorFrom(points, now - ago * seconds),
  );
  const [start = 0, , middle = 0, , end = 0] = levels;
  const gain = end - start;
  const quarters = levels.slice(1).map((level, at) => (4 * (level - (levels[at] ?? 0))) / gain);
  const isEven = quarters.every((share) => share > 1 / EVENNESS && share < EVENNESS);
  const keepsItsPace =
    end - middle >= LEAST_PACE * (middle - start) && gain >= LEAST_PACE * (start - before);
  // Memory that fills in each epoch, and is emptied, climbs no higher than it has before.
  const isHigher = peakOf(points) > peakOf(points.filter(({ t }) => t < now - seconds / 2));
  return isEven && keepsItsPace && isHigher ? gain / seconds : null;
}

/** By the longest stretch up to now in which it has climbed steadily. */
function climbOf(points: Point[], room: number): Climb | null {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return null;
  const age = last.t - first.t;
  const shortest = clamp(AGE_SHARE * age, SHORTEST_SECONDS, LONGEST_NEEDED_SECONDS);
  for (let seconds = age; seconds >= shortest; seconds /= WINDOW_GROWTH) {
    const pace = steadyClimb(points, last.t, seconds);
    if (pace && room / pace <= REACH * seconds) return { secondsLeft: room / pace };
  }
  return null;
}
