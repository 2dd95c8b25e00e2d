/**
 * Finds the rank that others wait for at each step of a job that moves. A collective ends for all
 * at once, so it takes least on the rank that arrives last. No clocks are compared.
 */
import { groupBy } from '../group-by.ts';
import type { Place, RankArrivals } from '../log/ranks-schema.ts';
import { keyOfPlace } from './model.ts';

const LEAST_STEPS = 16;
const LEAST_STEP_SHARE = 0.6;
const LEAST_COST_SHARE = 0.05;
/** A rank that it holds up earlier in the step arrives with it, give or take this share of the wait. */
const TIE_SHARE = 0.25;

export interface Lateness {
  rank: number;
  /** Of the steps that were timed, those in which it came last. */
  stepShare: number;
  /** The share of their time that the others wait for it. */
  costShare: number;
  /** Where it spends time that the others do not. */
  place: Place | null;
}

interface Timing {
  rank: RankArrivals;
  pattern: RankArrivals['patterns'][number];
}

const mean = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

/** For each call that all ranks have timed, their seconds in it. */
function callsIn(timings: Timing[]): number[][] {
  const calls = new Map<number, number[]>();
  timings.forEach(({ pattern: { numbers, microseconds } }, before) => {
    numbers.forEach((number, at) => {
      const times = calls.get(number) ?? [];
      if (times.length !== before) return;
      times.push((microseconds[at] ?? 0) / 1e6);
      calls.set(number, times);
    });
  });
  return [...calls.values()].filter(({ length }) => length === timings.length);
}

function placeOf(late: RankArrivals, others: RankArrivals[], costShare: number): Place | null {
  const extra = late.places.map(({ place, share }) => {
    const shareOf = ({ places }: RankArrivals): number =>
      places.find((one) => keyOfPlace(one.place) === keyOfPlace(place))?.share ?? 0;
    return { place, share: share - mean(others.map(shareOf)) };
  });
  const [most] = extra.sort((a, b) => b.share - a.share);
  return most && most.share >= costShare / 2 ? most.place : null;
}

interface Finding extends Lateness {
  pattern: string;
  waitSeconds: number;
  waitShare: number;
}

function findingIn(all: Timing[]): Finding | null {
  // The rank that waits least over all its collectives is waited for, and waits for nobody.
  const timings = all.toSorted((a, b) => a.rank.waitShare - b.rank.waitShare);
  const [late, next] = timings;
  if (!late || !next || timings.length < late.pattern.size) return null;
  const calls = callsIn(timings);
  if (calls.length < LEAST_STEPS) return null;
  const waits = calls.map(([own = 0, ...others]) => {
    const wait = mean(others) - own;
    return wait > 0 && others.every((other) => other - own > -TIE_SHARE * wait) ? wait : 0;
  });
  // Some rank is last in every step. A wait that is small beside the usual one is chance.
  const waitSeconds = mean(waits);
  const stepShare = waits.filter((wait) => wait > TIE_SHARE * waitSeconds).length / waits.length;
  const costShare = Math.min(0.99, waitSeconds * late.pattern.callsASecond);
  const standsOut = next.rank.waitShare - late.rank.waitShare >= costShare / 2;
  if (stepShare < LEAST_STEP_SHARE || costShare < LEAST_COST_SHARE || !standsOut) return null;
  const others = timings.slice(1).map(({ rank }) => rank);
  return {
    ...{
      rank: late.rank.index,
      stepShare,
      costShare,
      place: placeOf(late.rank, others, costShare),
    },
    ...{ pattern: late.pattern.id, waitSeconds, waitShare: late.rank.waitShare },
  };
}

/** Null unless one rank stands out. `pattern` names the calls that show it. */
export function latenessOf(ranks: RankArrivals[]): (Lateness & { pattern: string }) | null {
  const timings = ranks.flatMap((rank) => rank.patterns.map((pattern) => ({ rank, pattern })));
  const [found] = groupBy(timings, ({ pattern }) => `${pattern.communicator} ${pattern.id}`)
    .flatMap((same) => findingIn(same) ?? [])
    .sort((a, b) => a.waitShare - b.waitShare || b.waitSeconds - a.waitSeconds);
  if (!found) return null;
  const { rank, stepShare, costShare, place, pattern } = found;
  return { rank, stepShare, costShare, place, pattern };
}
