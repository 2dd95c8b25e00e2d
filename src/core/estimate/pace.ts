/** Fits a run's pace to its corners: what it will probably be from here on, and how surely. */
import type { Corner } from './corners.ts';

export interface Pace {
  /** Seconds for each unit of work. */
  likely: number;
  fastest: number;
  slowest: number;
}

/** A change of speed must stand this many standard errors out of the noise, and be this large. */
const SIGNIFICANT = 6;
const NOTICEABLE = 0.05;
const MIN_STEPS = 2;
/** The latest speed is taken over at least this share of the run, so that a hiccup makes no jump. */
const LEAST_SHARE = 0.12;
/** Where no change stands out, this share of the run is still left out as warming up. */
const WARM_UP_SHARE = 0.35;
/** A young run whose steps vary this much may yet pause, or change in ways that it has not shown. */
const JITTERY = 0.05;
const EARLY_DOUBT = 0.8;
/** That doubt has halved at this age. */
const YOUNG_SECONDS = 8;

/**
 * The run is cut where its speed changed. One or two changes, such as a slow start or a card that
 * began to throttle, are taken to last. Many mean uneven work, where the latest speed says less
 * about the rest than the average does.
 */
export function fitPace(corners: Corner[], workLeft: number): Pace {
  const steps = new Steps(corners);
  const cuts = steps.cuts(0, steps.count);
  const from = Math.min(cuts.at(-1) ?? steps.at(WARM_UP_SHARE), steps.at(1 - LEAST_SHARE));
  const latest = 1 / steps.rate(from, steps.count);
  const overall = 1 / steps.rate(0, steps.count);
  const [seen, ahead] = [steps.seconds(from, steps.count), workLeft * latest];

  const unseen = ahead / (seen + ahead);
  const unevenness = Math.min(1, Math.max(0, cuts.length - 2) / 2);
  const likely = latest + (overall - latest) * unevenness * unseen;

  // The error of the mean so far and the noise still to come; then drift that is too slow to see.
  const stepsSeen = steps.count - from;
  const stepsAhead = Math.max(1, (stepsSeen * ahead) / seen);
  const jitter = steps.noise(from, steps.count) * latest;
  const noise = jitter * Math.sqrt(1 / stepsSeen + 1 / stepsAhead);
  const spread = 1 + 2 * noise + (0.02 + 0.3 / stepsSeen + 0.5 * unevenness) * unseen;
  const youth = 1 / (1 + (steps.seconds(0, steps.count) / YOUNG_SECONDS) ** 2);
  const doubt = EARLY_DOUBT * youth * Math.min(1, jitter / JITTERY) * unseen;
  // What is unforeseen more often slows a run than speeds it up.
  return {
    likely,
    fastest: Math.min(likely, latest) / (spread + doubt / 2),
    slowest: Math.max(likely, latest) * (spread + doubt),
  };
}

/** The steps between corners, numbered from 0. Ranges leave out their end. */
class Steps {
  readonly count: number;
  readonly #t: number[];
  readonly #done: number[];

  constructor(corners: Corner[]) {
    this.count = corners.length - 1;
    this.#t = corners.map(({ t }) => t);
    this.#done = corners.map(({ done }) => done);
  }

  seconds(from: number, to: number): number {
    return (this.#t[to] ?? 0) - (this.#t[from] ?? 0);
  }

  rate(from: number, to: number): number {
    return ((this.#done[to] ?? 0) - (this.#done[from] ?? 0)) / this.seconds(from, to);
  }

  /** The step that is under way after this share of the time. */
  at(share: number): number {
    const t = (this.#t[0] ?? 0) + share * this.seconds(0, this.count);
    return Math.max(
      0,
      Math.min(
        this.count - 1,
        this.#t.findLastIndex((began) => began <= t),
      ),
    );
  }

  /**
   * A step's standard deviation in rate, from neighbours' differences, which one change leaves
   * alone. Noise that lasts for several steps shows only between groups, so the larger counts.
   */
  noise(from: number, to: number): number {
    const among = (size: number): number => {
      // A typed array sorts several times faster, and a thousand runs may each ask every second.
      const differences = new Float64Array(Math.max(0, Math.floor((to - from) / size) - 1 || 0));
      for (let i = 0, at = from + size; i < differences.length; i++, at += size)
        differences[i] = Math.abs(this.rate(at, at + size) - this.rate(at - size, at));
      // For normal noise, the median absolute difference is 0.95 deviations.
      const median = differences.sort()[differences.length >> 1] ?? 0;
      return (median / 0.95) * Math.sqrt(size);
    };
    return Math.max(among(1), among(Math.ceil((to - from) / 12)));
  }

  /** Binary segmentation: cut at the strongest change, then look again on both sides. */
  cuts(from: number, to: number): number[] {
    const noise = this.noise(from, to);
    let [best, strongest] = [-1, 0];
    for (let at = from + MIN_STEPS; at <= to - MIN_STEPS; at++) {
      const [before, after] = [this.rate(from, at), this.rate(at, to)];
      if (Math.abs(after - before) < NOTICEABLE * Math.max(before, after)) continue;
      const strength = Math.abs(after - before) / Math.sqrt(1 / (at - from) + 1 / (to - at));
      if (strength > strongest) [best, strongest] = [at, strength];
    }
    if (best < 0 || strongest < SIGNIFICANT * noise) return [];
    return [...this.cuts(from, best), best, ...this.cuts(best, to)];
  }
}
