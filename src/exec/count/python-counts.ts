/** A Python program's bars and trainings, as sdk/python/exec_site/counts reports them. */
import * as z from 'zod';
import { parseObject } from '../../core/log/json-line.ts';
import { MAX_VALUES } from '../../core/log/protocol.ts';
import type { Moment } from '../log/clock.ts';
import { isComplete, placeInLoops, siteOfRun, type Count } from './count.ts';
import { asHeldOut, isHeldOut } from './held-out.ts';
import type { PacedValues } from './paced-values.ts';
import { NumberReader } from './printed/numbers.ts';

const bar = z.object({
  id: z.string(),
  kind: z.enum(['bar', 'fit']),
  site: z.string(),
  /** The variables of the loops that it was begun in, outermost first. */
  loops: z.array(z.string()),
  n: z.number().nonnegative(),
  initial: z.number().nonnegative(),
  /** When it last moved, on the monotonic clock. */
  at: z.number(),
  total: z.number().positive().nullable().default(null),
  name: z.string().default(''),
  postfix: z.string().default(''),
  unit: z.string().nullish(),
  /** The rest are a training's. */
  epoch: z.int().positive().nullish(),
  epochs: z.int().positive().nullish(),
  epochBegan: z.number().default(0),
  validated: z.number().default(0),
  isPreparing: z.boolean().optional(),
  hasFinished: z.boolean().optional(),
  wasInterrupted: z.boolean().optional(),
});
const message = z.object({
  pid: z.int(),
  parent: z.int(),
  bars: z.array(bar),
  values: z.record(z.string(), z.string()),
});
const runInLoops = z.object({ run: z.string(), loops: z.array(z.string()) });
type Bar = z.output<typeof bar> & {
  began: number;
  /** In how many of its steps it has had a bar inside it, and the last of those. */
  nested: { steps: number; at: number };
};

/** Of several processes with bars, one is followed until it has been silent for this long. */
const SWITCH_AFTER_SECONDS = 30;
const [MOST_PROCESSES, MOST_RUN_SITES] = [1024, 1024];
const CLOCKS_APART_SECONDS = 0.01;
/** loss=0.5 in a postfix, and loss: 0.5 in a name. */
const IN_POSTFIX = /([A-Za-z_][\w./-]*)= ?(\S+)/g;
const IN_NAME = /(\w*loss\w*) ?[=:] ?([^\s|]+)/gi;
const NOT_A_CURVE = /^(epoch|step|v_num)$/;

export class PythonCounts {
  /** How often any bar of any process has moved. */
  moves = 0;
  /** How far the innermost bars of the followed process have moved in all. */
  steps = 0;
  count: Count | null = null;
  /** A bar that is wiped at its end leaves its line unfinished too. */
  hasDrawn = false;
  /** When a Ctrl+C last ended a framework's training. */
  interruptedAt: number | null = null;
  /** When each process was last heard from, and its open bars, outermost first. */
  readonly #latest = new Map<number, { t: number; bars: Bar[] }>();
  /** By the site of an SDK's run. */
  readonly #loopsAroundRuns = new Map<string, string[]>();
  readonly #values: PacedValues;
  #followed = { pid: 0, t: -Infinity };
  #followedsParent = 0;
  /** The names of values that a validation's bar must not write over. */
  readonly #trainingsNames = new Set<string>();
  #texts = new Set<string>();
  /** A bar that finished before this is not shown again. */
  #shownAt = 0;

  constructor(values: PacedValues) {
    this.#values = values;
  }

  redrewAt(pid: number): number | null {
    return this.#latest.get(pid)?.t ?? null;
  }

  /** An SDK's count, with what only its process can tell. */
  placed(run: Count): Count {
    return { ...run, ...placeInLoops(this.#loopsAroundRuns.get(run.site) ?? []) };
  }

  take(line: string, now: Moment): void {
    const fields = parseObject(line);
    const looped = fields && 'run' in fields && runInLoops.safeParse(fields).data;
    if (looped && this.#loopsAroundRuns.size < MOST_RUN_SITES)
      this.#loopsAroundRuns.set(siteOfRun(looped.run), looped.loops);
    const { pid, parent = 0, bars = [], values = {} } = message.safeParse(fields).data ?? {};
    if (!pid) return;
    const before = this.#latest.get(pid)?.bars;
    const timed = bars.map((one, depth): Bar => {
      const old = before?.find(({ id }) => id === one.id);
      const at = now.t - Math.max(0, now.monotonic - one.at);
      const began = old && !old.isPreparing ? old.began : old ? now.t : at;
      const { steps = 0, at: last = -1 } = old?.nested ?? {};
      const nested =
        bars[depth + 1] && one.n !== last ? { steps: steps + 1, at: one.n } : { steps, at: last };
      // The sampler may have told of a count that the bar has yet to draw.
      const ahead = old && old.n > one.n && { n: old.n, at: old.at };
      return { ...one, at, began, nested, ...ahead };
    });
    if (bars.some(({ wasInterrupted }) => wasInterrupted)) this.interruptedAt = now.t;
    this.hasDrawn ||= bars.length > 0;
    if (!this.#takeBars(pid, timed, now.t, parent)) return;
    this.#followedsParent = parent;
    // A postfix stands until the next, and is no new value each time that its bar is drawn.
    for (const { name, postfix } of bars) {
      if (!this.#texts.has(postfix)) this.#takeValues(postfix, IN_POSTFIX, name);
      if (!this.#texts.has(name)) this.#takeValues(name, IN_NAME, name);
    }
    this.#texts = new Set(bars.flatMap(({ name, postfix }) => [name, postfix]));
    for (const [name, text] of Object.entries(values)) this.#takeValue(name, text);
  }

  /** Counts that a process's sampler has read while the job stood still. */
  takeUnsent(pid: number, counts: Partial<Record<string, number>>, t: number): void {
    const { bars = [], t: heardAt = t } = this.#latest.get(pid) ?? {};
    if (!bars.some(({ id, n }) => (counts[id] ?? 0) > n)) return;
    const ahead = bars.map((one) => {
      const n = counts[one.id] ?? 0;
      return n > one.n ? { ...one, n, at: Math.max(one.at, t) } : one;
    });
    this.#takeBars(pid, ahead, t);
    this.#latest.set(pid, { t: heardAt, bars: ahead });
  }

  /** Returns whether this is the process that is followed. */
  #takeBars(pid: number, bars: Bar[], t: number, parent?: number): boolean {
    const before = this.#latest.get(pid)?.bars ?? [];
    const was = (one: Bar): Bar | undefined => before.find(({ id }) => id === one.id);
    const gainOf = (one: Bar): number => one.n - Math.max(one.initial, was(one)?.n ?? 0);
    if (bars.some((one) => gainOf(one) > 0 || one.validated > (was(one)?.validated ?? 0)))
      this.moves++;
    this.#latest.delete(pid);
    this.#latest.set(pid, { t, bars });
    const [oldest = 0] = this.#latest.keys();
    if (this.#latest.size > MOST_PROCESSES) this.#latest.delete(oldest);

    // A parent's bar counts the work that its workers' bars are parts of.
    const isAbove = pid === this.#followedsParent && bars.some((one) => !isFinished(one));
    // Rank 0 is started first. It may take over only before the count has moved.
    const isElder =
      parent === this.#followedsParent &&
      pid < this.#followed.pid &&
      bars.length > 0 &&
      this.count?.done === this.count?.initial;
    const isTaken = this.count && t - this.#followed.t < SWITCH_AFTER_SECONDS;
    if (pid !== this.#followed.pid && isTaken && !isAbove && !isElder) return false;
    this.#followed = { pid, t };
    const levels = levelsOf(bars, this.count?.id, this.#shownAt);
    const inner = levels.at(-1);
    if (inner) this.steps += Math.max(0, gainOf(inner));
    const count = countOf(levels, pid);
    this.#shownAt = Math.max(this.#shownAt, (count?.movedAt ?? 0) + CLOCKS_APART_SECONDS);
    // A second inner bar in one step, such as validation's, must not take the count back.
    const old = count && count.id === this.count?.id && this.count.done >= count.done && this.count;
    this.count = count && old ? { ...count, done: old.done, movedAt: old.movedAt } : count;
    return true;
  }

  #takeValues(text: string, pattern: RegExp, barName: string): void {
    const isOfValidation = isHeldOut(barName);
    for (const [, name = '', number = ''] of text.matchAll(pattern)) {
      if (!isOfValidation && this.#trainingsNames.size < MAX_VALUES) this.#trainingsNames.add(name);
      const isTaken = isOfValidation && this.#trainingsNames.has(name);
      this.#takeValue(isTaken ? asHeldOut(name) : name, number);
    }
  }

  #takeValue(name: string, number: string): void {
    const reading = new NumberReader().read(number);
    if (typeof reading !== 'string' && !reading.isClock && !NOT_A_CURVE.test(name))
      this.#values.take(name, reading.value);
  }
}

const isFinished = ({ kind, n, total }: Bar): boolean =>
  kind === 'bar' && isComplete({ done: n, total });

/** The bars that make the count: none that is finished and left open, and none of a framework's own. */
function levelsOf(bars: Bar[], currentId: string | undefined, shownAt: number): Bar[] {
  const fit = bars.findIndex(({ kind }) => kind === 'fit');
  const own = fit < 0 ? bars : bars.slice(0, fit + 1);
  const unfinished = own.filter((one) => !isFinished(one));
  // The last count of the one that is shown must not be missed.
  const current = own.find(({ id }) => id === currentId);
  const hasNews = current && isFinished(current) && unfinished.every(({ at }) => at <= current.at);
  if (hasNews) return [current];
  const isNew = ({ at }: Bar): boolean => at > shownAt;
  const last = own.slice(-1).filter(isNew);
  return (unfinished.length > 0 ? unfinished : last).filter((one) => !one.isPreparing);
}

/** The outer bar's count, and the inner ones' share of its step. */
function doneOf([outer, ...inner]: Bar[]): number {
  if (!outer) return 0;
  // A bar that only some steps have, as validation's, is a pause and no part of a step.
  const total = 2 * outer.nested.steps >= outer.n - outer.initial && inner[0]?.total;
  return outer.n + (total ? Math.min(0.999, doneOf(inner) / total) : 0);
}

function countOf(levels: Bar[], pid: number): Count | null {
  const [outer] = levels;
  if (!outer) return null;
  const { id, site, kind, n, total, initial, began, loops, epoch, epochs, epochBegan } = outer;
  const count = {
    ...{ id, site, pid, total, initial, began, epoch, epochs, source: kind },
    ...placeInLoops(loops),
    name: outer.name.replace(/[: ]+$/, '').trim(),
    unit: outer.unit ?? null,
    done: doneOf(levels),
    movedAt: Math.max(began, ...levels.map(({ at }) => at)),
  };
  if (total || !epoch || !epochs) return count;
  // For data with no length, only the epochs are known beforehand.
  const done = n - epochBegan;
  return {
    ...{ ...count, id: `${id}.${epoch}`, done, initial: 0, round: epoch, rounds: epochs },
    total: outer.hasFinished && done > 0 ? done : null,
  };
}
