import { clamp } from '../clamp.ts';
import { NO_ESTIMATE, type Estimate } from '../estimate/projection.ts';
import type { Convergence } from '../snapshot/snapshot.ts';

const MAX_POINTS = 512;
const LEAST_POINTS = 5;
const LEAST_SECONDS = 0.25;
/** It has levelled off if it would need this many times its age, and falls this much slower than it did. */
const [AGES_TO_GIVE_UP, SLOWED] = [20, 0.02];
/** In powers of e above its best, and still rising. */
const DIVERGED = Math.log(10);

type Point = [t: number, logarithm: number];

export interface Outlook extends Estimate {
  trend: Convergence['trend'];
  /** From 0 to 1. */
  share: number | null;
}

/** A value that should fall to a target. Most solvers gain digits at a steady pace, so it goes by the logarithm. */
export class Converging {
  readonly name: string;
  readonly target: number;
  private points: Point[] = [];
  private start = -Infinity;
  private best = Infinity;
  private isBroken = false;

  constructor(name: string, target: number) {
    this.name = name;
    this.target = target;
  }

  /** `high` is the highest since the value before. */
  take(t: number, value: number, high: number | null): void {
    this.isBroken = !Number.isFinite(value);
    if (this.isBroken) return;
    const logarithm = Math.log(Math.max(Math.abs(value), Number.MIN_VALUE));
    if (this.points.length === 0) this.start = Math.max(logarithm, Math.log(Math.abs(high ?? 0)));
    this.best = Math.min(this.best, logarithm);
    if (this.points.push([t, logarithm]) > MAX_POINTS)
      this.points = this.points.filter((_, i) => i % 2 === 0);
  }

  outlook(now: number): Outlook {
    const [first, last, goal] = [this.points[0], this.points.at(-1), Math.log(this.target)];
    const silent = (trend: Outlook['trend'], share: number | null): Outlook => ({
      ...NO_ESTIMATE,
      trend,
      share,
    });
    if (!first || !last) return silent(this.isBroken ? 'diverging' : null, null);
    if (last[1] <= goal && !this.isBroken) return silent('reached', 1);
    const share = clamp((this.start - this.best) / (this.start - goal) || 0, 0, 1);
    if (this.isBroken) return silent('diverging', share);
    const age = last[0] - first[0];
    if (this.points.length < LEAST_POINTS || age < LEAST_SECONDS) return silent(null, share);

    // The first errors to go are the quick ones, so only the recent fall tells of the rest.
    const [recent, longer] = [this.#fit(last[0] - age / 4), this.#fit(last[0] - age / 2)];
    if (last[1] > this.best + DIVERGED && longer.fall < 0) return silent('diverging', share);
    const fit = recent.fall > 3 * recent.doubt ? recent : longer;
    const needs = (fall: number): number =>
      Math.max(0, (fit.level - goal) / fall - (now - last[0]));
    const hasSlowed = fit.fall <= (SLOWED * Math.max(0, this.start - this.best)) / age;
    if (fit.fall <= 0 || (hasSlowed && needs(fit.fall) > AGES_TO_GIVE_UP * age))
      return silent(this.points.length > 4 * LEAST_POINTS ? 'levelled' : null, share);
    const spread = 1.05 + (2 * fit.doubt + 2 * Math.abs(recent.fall - longer.fall)) / fit.fall;
    const eta = needs(fit.fall);
    return {
      trend: 'falling',
      share,
      rate: null,
      etaSeconds: eta,
      etaLowSeconds: eta / spread,
      etaHighSeconds: eta * spread,
    };
  }

  /** A straight line through the points from `from` on: its fall in a second, that fall's standard error, and its end. */
  #fit(from: number): { fall: number; doubt: number; level: number } {
    const count = Math.max(LEAST_POINTS, this.points.filter(([t]) => t >= from).length);
    const points = this.points.slice(-count);
    const mean = (of: (point: Point) => number): number =>
      points.reduce((sum, point) => sum + of(point), 0) / points.length;
    const [middle, height] = [mean(([t]) => t), mean(([, y]) => y)];
    const width = mean(([t]) => (t - middle) ** 2);
    const fall = -mean(([t, y]) => (t - middle) * (y - height)) / width || 0;
    const scatter = mean(([t, y]) => (y - height + fall * (t - middle)) ** 2);
    return {
      fall,
      doubt: Math.sqrt(scatter / width / (points.length - 2)),
      level: height - fall * ((points.at(-1)?.[0] ?? 0) - middle),
    };
  }
}
