import { clamp } from '../../core/clamp.ts';
import type { ActivityLine, RunningLaunch } from '../../core/log/activity-schema.ts';
import { SUSPENDED_SECONDS } from '../../core/log/protocol.ts';
import type { NewLine } from '../../core/log/schema.ts';
import { SampleThrottle } from '../../core/log/throttle.ts';
import { overdueAfter } from '../../core/verdict/standstill.ts';
import { ByteBudget } from '../log/byte-budget.ts';
import { bytesOf } from '../log/log-queue.ts';
import { wholeAndPart } from '../log/whole-and-part.ts';
import type { ReportTotals, Running, Visibility } from '../gpu/report-totals.ts';
import { LastChange } from './last-change.ts';

const MAX_NAMED_RUNNING = 8;
/** Reports come this far apart, so a shorter stretch gives no share of busy time. */
const SHORTEST_GAP = 0.1;
const LONGEST_GAP = 30;
/** The activity lines' share of the log. Beyond it they say only what a verdict needs. */
const [ACTIVITY_SAVED_BYTES, ACTIVITY_BYTES_A_SECOND] = [256 << 10, 12];
/** A line that names launches is long, and is written again as soon as one of them ends. */
const GAPS_IN_DEBT = { plain: 60, naming: 600 };
/** A launch that has held the count up for this long is named whatever it costs. */
const NEEDED_SECONDS = 90;

const inMilliseconds = (seconds: number): number => Math.round(seconds * 1000) / 1000;

const nameOf = ({ pid, launch }: Running): string => `${pid} ${launch}`;

/** The run that counts a launch's progress, or else the reason that none does; and the launch's rank. */
export type BarOf = (launch: Running) => Pick<RunningLaunch, 'run' | 'why' | 'ticks' | 'rank'>;

/** What the verdict needs beside the reports. */
export type JobFacts = Partial<
  Pick<ActivityLine, 'host' | 'hostSince' | 'hasRuns' | 'stalledRun' | 'throttle'> & {
    /** Our debugger is disturbing the job, so no new activity line is written. */
    isDisturbed: boolean;
    /** The count from --progress, which replaces that of finished launches. Null until a match. */
    ownCount: number | null;
  }
>;

/** Decides what goes into a command's log. The log grows with time, never with the launches. */
export class LogSchedule {
  readonly #samples = new SampleThrottle(SHORTEST_GAP);
  /** A launch that has lasted this long is logged at once. */
  readonly #promptSeconds: number;
  readonly #neededSeconds: number;
  readonly #budget = new ByteBudget(ACTIVITY_SAVED_BYTES);
  readonly #finished = new LastChange();
  /** The launches that the log names as running. */
  #named = new Set<string>();
  #activity = { t: -Infinity, key: '' };
  #table = { t: -Infinity, key: '', whole: '' };
  #device = '';
  #t = 0;

  constructor(limitSeconds: number | null = null) {
    this.#promptSeconds = Math.min(LONGEST_GAP, (limitSeconds ?? Infinity) / 2);
    this.#neededSeconds = Math.min(NEEDED_SECONDS, (limitSeconds ?? Infinity) / 2);
  }

  due(
    t: number,
    reports: ReportTotals,
    facts: Visibility & JobFacts,
    barOf: BarOf,
    last = false,
  ): NewLine[] {
    const { devices = [], finished = 0 } = reports.totals() ?? {};
    const done = facts.ownCount === undefined ? finished : (facts.ownCount ?? 0);
    this.#finished.take(finished, t);
    const gap = t - this.#t;
    this.#t = t;
    return [
      ...(gap > SUSPENDED_SECONDS
        ? [{ type: 'pause', t, seconds: inMilliseconds(gap) } as const]
        : []),
      ...this.#deviceLine(devices),
      ...(facts.isDisturbed && !last ? [] : this.#activityLine(t, reports, facts, barOf, last)),
      ...this.#tableLine(t, reports, last),
      ...(this.#samples.isDue(t, done) ? [{ t, ...wholeAndPart('done', done) }] : []),
    ];
  }

  #deviceLine(devices: { name: string; uuid: string }[]): NewLine[] {
    const device = devices.length > 1 ? { name: `${devices.length} GPUs` } : devices[0];
    if (!device || device.name === this.#device) return [];
    this.#device = device.name;
    return [{ type: 'device', backend: 'cuda', ...device }];
  }

  #activityLine(
    t: number,
    reports: ReportTotals,
    facts: Visibility & JobFacts,
    barOf: BarOf,
    last: boolean,
  ): NewLine[] {
    const activity = reports.activity(facts, t);
    const inFlight = last ? [] : reports.running(t);
    this.#budget.earn(t, ACTIVITY_BYTES_A_SECOND);
    const isInDebt = this.#budget.saved <= 0;
    const isWorthNaming = (launch: Running): boolean => {
      const age = t - launch.since;
      if (age >= overdueAfter(launch) / 2 || this.#named.has(nameOf(launch))) return true;
      if (isInDebt)
        return t - Math.max(launch.since, this.#finished.at ?? 0) >= this.#neededSeconds;
      return age >= clamp(launch.since / 600, 0.25, this.#promptSeconds);
    };
    const named = inFlight.filter(isWorthNaming).slice(0, MAX_NAMED_RUNNING);
    this.#named = new Set(named.map(nameOf));
    const running = named.map((launch) => {
      const { name, grid, holds, oneOf, isCopy, times, usualSeconds, longestSeconds } = launch;
      const rounded = (seconds: number | null): number | null =>
        times && seconds ? Number(seconds.toPrecision(3)) : null;
      return {
        name,
        grid,
        holds,
        oneOf,
        isCopy,
        isCollective: launch.isCollective,
        waitsForStream: launch.waitsForStream,
        since: inMilliseconds(launch.since),
        times: times && Math.min(times, 999),
        usualSeconds: rounded(usualSeconds),
        longestSeconds: rounded(longestSeconds),
        ...barOf(launch),
      };
    });
    const { host, hostSince, hasRuns, stalledRun, throttle } = facts;
    const count = Math.min(MAX_NAMED_RUNNING, inFlight.length);
    // A change in any of these is logged at once. Other changes wait for the next periodic line.
    const key = JSON.stringify([
      [
        activity.verdict,
        activity.unseen,
        activity.offload,
        host,
        stalledRun?.id,
        stalledRun?.certain,
      ],
      // Runs that come and go with each epoch need no line at once, unless the user's limit is short.
      this.#promptSeconds < LONGEST_GAP && hasRuns,
      running.map((one) => [one.name, one.since, one.waitsForStream, one.run, one.why, one.ticks]),
      running.length > 0 && running.length === count,
    ]);
    const gapInDebt = GAPS_IN_DEBT[running.length > 0 ? 'naming' : 'plain'];
    // While the same launches run on, a line says little that the last did not.
    const sameFor = running.length > 0 ? t - Math.max(...running.map(({ since }) => since)) : 0;
    const period = isInDebt ? gapInDebt : clamp(Math.max(t / 600, sameFor / 16), 0.5, LONGEST_GAP);
    if (!last && t - this.#activity.t < (key === this.#activity.key ? period : SHORTEST_GAP))
      return [];
    this.#activity = { t, key };
    const line: NewLine = {
      ...{ type: 'activity', t, ...activity, running, inFlight: count },
      ...{ host, hostSince, hasRuns, stalledRun, throttle },
    };
    this.#budget.spend(bytesOf(line));
    return [line];
  }

  #tableLine(t: number, reports: ReportTotals, last: boolean): NewLine[] {
    const table = reports.table();
    const key = [...new Set(table.failures.map(({ code }) => code))].sort().join();
    const gap = key === this.#table.key ? clamp(t / 10, 0.5, 1800) : clamp(t / 600, 0, 60);
    if (!last && t - this.#table.t < gap) return [];
    const whole = JSON.stringify(table);
    if (whole === this.#table.whole) return [];
    this.#table = { t, key, whole };
    return [{ type: 'kernels', ...table }];
  }
}
