import type { ActivityLine } from '../core/log/activity-schema.ts';
import type { NewLine } from '../core/log/schema.ts';
import { SampleThrottle } from '../core/log/throttle.ts';
import type { Running, Sighting, ReportSum } from './report-sum.ts';

const MAX_NAMED_RUNNING = 4;
/** Reports come this far apart, so a shorter stretch has no share to tell. */
const SHORTEST_GAP = 0.1;

const clamp = (value: number, least: number, most: number): number =>
  Math.min(most, Math.max(least, value));

/** A launch's own run, or else a word for why it has none. */
export type BarOf = (launch: Running) => Pick<ActivityLine['running'][number], 'run' | 'why'>;

/** Decides what goes into a command's log. Its size goes by the time, never by the launches. */
export class LogSchedule {
  readonly #samples = new SampleThrottle(SHORTEST_GAP);
  #activity = { t: -Infinity, news: '' };
  #table = { t: -Infinity, news: '', whole: '' };
  #device = '';

  due(t: number, reports: ReportSum, sighting: Sighting, barOf: BarOf, last = false): NewLine[] {
    const { devices = [], finished = 0 } = reports.totals() ?? {};
    return [
      ...this.#deviceLine(devices),
      ...this.#activityLine(t, reports, sighting, barOf, last),
      ...this.#tableLine(t, reports, last),
      ...(this.#samples.isDue(t, finished) ? [{ t, done: finished }] : []),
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
    reports: ReportSum,
    sighting: Sighting,
    barOf: BarOf,
    last: boolean,
  ): NewLine[] {
    const gap = clamp(t / 600, 0.5, 30);
    const activity = reports.activity(sighting, t);
    const running = (last ? [] : reports.running())
      .filter(({ since }) => t - since >= clamp(since / 600, 0.25, 30))
      .slice(0, MAX_NAMED_RUNNING)
      .map((launch) => ({
        name: launch.name,
        grid: launch.grid,
        since: Math.round(launch.since * 1000) / 1000,
        ...barOf(launch),
      }));
    const news = JSON.stringify([activity.verdict, activity.unseen, activity.offload, running]);
    const wait = news === this.#activity.news ? gap : SHORTEST_GAP;
    if (!last && t - this.#activity.t < wait) return [];
    this.#activity = { t, news };
    return [{ type: 'activity', t, ...activity, running }];
  }

  #tableLine(t: number, reports: ReportSum, last: boolean): NewLine[] {
    const table = reports.table();
    const whole = JSON.stringify(table);
    const news = [...new Set(table.failures.map(({ code }) => code))].sort().join();
    const gap = news === this.#table.news ? clamp(t / 20, 0.5, 600) : clamp(t / 600, 0, 60);
    if (whole === this.#table.whole || (!last && t - this.#table.t < gap)) return [];
    this.#table = { t, news, whole };
    return [{ type: 'kernels', ...table }];
  }
}
