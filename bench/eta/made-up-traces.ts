/** Traces of the kinds that GPU jobs make, from a seed, sampled as the SDK would sample them. */
export interface Trace {
  name: string;
  total: number;
  samples: { t: number; done: number }[];
  /** It is a kernel's count, which may come in waves. */
  isKernel?: boolean;
  /** For a command under `exec`: the lines of its log that the estimate is made from. */
  lines?: { t: number }[];
  /** When the job ended, if that was after its count's last change. */
  endedAt?: number;
}

type Random = () => number;

function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b9);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const between = (random: Random, low: number, high: number): number =>
  low + random() * (high - low);
const TOTAL = 1e9;
const STEP = 1 / 20;

/** `gain(t)` is the share of the work that is done in the step that ends at `t`. */
function trace(name: string, gain: (t: number) => number, from = 0): Trace {
  const samples = [{ t: 0, done: Math.round(from * TOTAL) }];
  for (let step = 1, share = from, last = samples[0]; last && last.done < TOTAL; step++) {
    const t = Math.round(step * STEP * 1000) / 1000;
    const done = Math.min(TOTAL, Math.round((share += gain(t)) * TOTAL));
    if (done !== last.done || t - last.t >= 0.9) samples.push((last = { t, done }));
  }
  return { name, total: TOTAL, samples, isKernel: name === 'waves' };
}

const steadyGain = (random: Random, seconds: number): number =>
  (STEP / seconds) * between(random, 0.9, 1.1);

const KINDS: Record<string, (name: string, random: Random, seconds: number) => Trace> = {
  steady: (name, random, seconds) => trace(name, () => steadyGain(random, seconds)),

  'slow start'(name, random, seconds) {
    const idle = seconds * between(random, 0.03, 0.15);
    return trace(name, (t) => (t < idle ? 0 : steadyGain(random, seconds)));
  },

  // Each wave's blocks end over a tenth of its period.
  waves(name, random, seconds) {
    const count = Math.round(between(random, 8, 25));
    const burst = Math.ceil(seconds / count / 10 / STEP);
    let [due, left] = [seconds / count, 0];
    return trace(name, (t) => {
      if (t >= due) [due, left] = [due + (seconds / count) * between(random, 0.97, 1.03), burst];
      return left-- > 0 ? 1 / count / burst : 0;
    });
  },

  'change of speed'(name, random, seconds) {
    const at = seconds * between(random, 0.2, 0.5);
    const factor = between(random, 1.5, 2.5) ** (random() < 0.5 ? 1 : -1);
    return trace(name, (t) => steadyGain(random, seconds) * (t < at ? 1 : factor));
  },

  // The speed jumps about every second or so.
  noise(name, random, seconds) {
    let [speed, until] = [1, 0];
    return trace(name, (t) => {
      if (t > until) [speed, until] = [between(random, 0.2, 1.8), t + between(random, 0.1, 1.5)];
      return steadyGain(random, seconds) * speed;
    });
  },

  resume: (name, random, seconds) =>
    trace(name, () => steadyGain(random, seconds * 2), between(random, 0.3, 0.7)),
};

/** One of each kind, lasting from one to five minutes. */
export function madeUpTraces(seed: number): Trace[] {
  const random = seeded(seed);
  return Object.entries(KINDS).map(([name, make]) => make(name, random, between(random, 60, 300)));
}
