/** Logs how long the ranks' recurring collectives take, and where each rank spends its time. */
import { groupBy } from '../../core/group-by.ts';
import type { Place, RankArrivals } from '../../core/log/ranks-schema.ts';
import type { NewLine } from '../../core/log/schema.ts';
import { latenessOf } from '../../core/ranks/lateness.ts';
import { keyOfPlace } from '../../core/ranks/model.ts';
import type { ReportTotals } from '../gpu/report-totals.ts';
import { ByteBudget } from '../log/byte-budget.ts';
import { bytesOf } from '../log/log-queue.ts';
import { logTime, monotonicSeconds } from '../log/clock.ts';
import type { SampledProcess } from '../parts/sampled-process.ts';
import type { KnownRank } from './rank-table.ts';

/** The sampler inside the job publishes this often. */
const PLACE_SECONDS = 0.5;
const [MOST_SAMPLES, LEAST_SAMPLES, MOST_PLACES] = [120, 16, 4];
const [SAVED_BYTES, BYTES_A_SECOND] = [128 << 10, 5];
const LEAST_PERIOD_SECONDS = 4;
/** Calls that stand still for this long have no steps to speak of. */
const STALE_SECONDS = 60;

const rounded = (share: number): number => Number(share.toFixed(3));

export class Arrivals {
  readonly #reports: ReportTotals;
  readonly #budget = new ByteBudget(SAVED_BYTES);
  /** By pid, the latest last. */
  #samples = new Map<number, (Place | null)[]>();
  #sampledAt = -Infinity;
  #last = { turn: '', bytes: 0, isEmpty: true };

  constructor(reports: ReportTotals) {
    this.#reports = reports;
  }

  due(t: number, all: KnownRank[], processes: SampledProcess[], count: number): NewLine[] {
    const timed = all.filter(({ pid }) => this.#patternsOf(pid, t).length > 0);
    if (t - this.#sampledAt >= PLACE_SECONDS) this.#sample(t, timed, processes);
    this.#budget.earn(t, BYTES_A_SECOND);
    // Every machine's wrapper writes at the same times of day, and so tells of the same calls.
    const affordable = this.#budget.saved > 0 ? t / 8 : this.#last.bytes / BYTES_A_SECOND;
    const period =
      2 ** Math.ceil(Math.log2(Math.max(LEAST_PERIOD_SECONDS, Math.min(affordable, t))));
    const turn = `${period} ${Math.floor(Date.now() / 1000 / period)}`;
    const isSamePeriod = this.#last.turn.startsWith(`${period} `);
    if (turn === this.#last.turn || all.length === 0) return [];
    this.#last.turn = turn;
    if (!isSamePeriod) return [];
    let ranks = timed.map((rank) => this.#describe(rank, t));
    if (all.length === count) ranks = onlyWhatShows(ranks);
    if (ranks.length === 0 && this.#last.isEmpty) return [];
    const line: NewLine = { type: 'arrivals', t: logTime(t), ranks };
    this.#last = { turn, bytes: bytesOf(line), isEmpty: ranks.length === 0 };
    this.#budget.spend(this.#last.bytes);
    return [line];
  }

  #patternsOf(pid: number, t: number): RankArrivals['patterns'] {
    if (t - (this.#reports.nccl.since(pid) ?? t) > STALE_SECONDS) return [];
    return (this.#reports.nccl.of(pid)?.communicators ?? []).flatMap(({ id, size, patterns }) =>
      patterns.map((pattern) => ({ ...pattern, communicator: id, size })),
    );
  }

  #sample(t: number, ranks: KnownRank[], processes: SampledProcess[]): void {
    const before = this.#samples;
    [this.#samples, this.#sampledAt] = [new Map(), t];
    for (const { pid } of ranks) {
      const process = processes.find(({ stat }) => stat.pid === pid);
      process?.readPlaces({ t, monotonic: monotonicSeconds() });
      const own = process?.places?.threads[0]?.frames.find(({ isOwn }) => isOwn);
      const place = own ? { file: own.file, line: own.line ?? null, function: own.function } : null;
      this.#samples.set(pid, [...(before.get(pid) ?? []).slice(1 - MOST_SAMPLES), place]);
    }
  }

  #describe({ pid, index }: KnownRank, t: number): RankArrivals {
    const patterns = this.#patternsOf(pid, t);
    const samples = this.#samples.get(pid) ?? [];
    const places = groupBy(samples.length < LEAST_SAMPLES ? [] : samples, keyOfPlace)
      .flatMap(([place, ...more]) =>
        place ? { place, share: rounded((1 + more.length) / samples.length) } : [],
      )
      .sort((a, b) => b.share - a.share);
    const shareOf = ({ microseconds, callsASecond }: (typeof patterns)[number]): number =>
      (callsASecond * microseconds.reduce((sum, one) => sum + one, 0)) / microseconds.length / 1e6;
    const waitShare = rounded(patterns.reduce((sum, one) => sum + shareOf(one), 0));
    return { index, waitShare, patterns, places: places.slice(0, MOST_PLACES) };
  }
}

/** With every rank in view, only the calls that show a late one need be kept. */
function onlyWhatShows(ranks: RankArrivals[]): RankArrivals[] {
  const late = latenessOf(ranks);
  return (late ? ranks : []).map((rank) => ({
    ...rank,
    patterns: rank.patterns.filter(({ id }) => id === late?.pattern),
  }));
}
