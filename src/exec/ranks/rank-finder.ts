/** Which of a command's processes are its ranks. */
import { hostname } from 'node:os';
import { groupBy } from '../../core/group-by.ts';
import {
  launcherDistanceOf,
  nodeOf,
  rankOf,
  type JobVariables,
  type Rank,
} from '../../core/jobs/job.ts';
import { markOf } from '../../system/process-tree.ts';
import type { ReportTotals } from '../gpu/report-totals.ts';
import { readWithoutHanging } from '../parts/proc-files.ts';
import type { SampledProcess } from '../parts/sampled-process.ts';

const MAX_ENVIRONMENT_BYTES = 256 * 1024;
const WANTED =
  /^(SLURM_|OMPI_COMM_|PMIX?_|MASTER_|GROUP_|CROSS_|(LOCAL_|NODE_)?(RANK|WORLD_SIZE)=)/;
const SHELL = /^((ba|da|k|z)?sh|env|timeout|time|numactl|taskset)$/;
/** NCCL's own numbers serve where no launcher gives any. */
const BY_NCCL = 100;

export interface FoundRank {
  pid: number;
  index: number;
  count: number;
  node: Rank | null;
  usesMpi: boolean;
  /** How sure it is that this process runs the rank's program, and is no shell or `tee` beside it. */
  weight: number;
}

interface Candidate extends FoundRank {
  distance: number;
  port: string | null;
  ancestors: number[];
}

const variablesIn = (entries: string[]): JobVariables =>
  Object.fromEntries(
    entries
      .filter((one) => WANTED.test(one))
      .map((one) => [one.slice(0, one.indexOf('=')), one.slice(one.indexOf('=') + 1)]),
  );

export class RankFinder {
  readonly #reports: ReportTotals;
  /** What each process began with, by its pid, birth and name. */
  #environments = new Map<string, JobVariables>();
  /** Once an inner launcher has started ranks, the outer one's numbers are those of machines. */
  #nearest = Infinity;

  constructor(reports: ReportTotals) {
    this.#reports = reports;
  }

  /** For when all ranks have long ended, and another launcher may follow. */
  forget(): void {
    this.#nearest = Infinity;
  }

  /** Null if they are of several jobs, whose ranks must not add up to one. `leftOut` are workers. */
  async find(processes: SampledProcess[], leftOut: Set<number>): Promise<FoundRank[] | null> {
    const [known, parents] = [this.#environments, new Map<number, number>()];
    this.#environments = new Map();
    for (const { stat } of processes) parents.set(stat.pid, stat.parent);
    const all: Candidate[] = [];
    for (const one of processes) {
      const key = `${markOf(one.stat)} ${one.stat.name}`;
      const began = known.get(key) ?? (await environmentOf(one));
      if (began) this.#environments.set(key, began);
      const candidate = began && this.#candidateOf(one, began, parents);
      if (candidate && (candidate.weight > 2 || !leftOut.has(candidate.pid))) all.push(candidate);
    }
    this.#nearest = Math.min(this.#nearest, ...all.map(({ distance }) => distance));
    const nearest = all.filter(({ distance }) => distance === this.#nearest);
    const ports = new Set(nearest.flatMap(({ port }) => port ?? []));
    if (ports.size > 1 || new Set(nearest.map(({ count }) => count)).size > 1) return null;
    const ranks: FoundRank[] = [];
    for (const same of groupBy(nearest, ({ index }) => index)) {
      // A rank's workers have its variables too.
      const [main, ...others] = same.sort(
        (a, b) => b.weight - a.weight || a.ancestors.length - b.ancestors.length,
      );
      const isRival = ({ weight, ancestors }: Candidate): boolean =>
        weight === main.weight && weight > 1 && !ancestors.includes(main.pid);
      if (others.some(isRival)) return null;
      ranks.push(main);
    }
    return ranks;
  }

  #candidateOf(
    { stat, places }: SampledProcess,
    began: JobVariables,
    parents: Map<number, number>,
  ): Candidate | null {
    if (SHELL.test(stat.name)) return null;
    const { pid } = stat;
    const env = { ...began, ...variablesIn(places?.variables?.split(' ') ?? []) };
    const [byLauncher, calls] = [rankOf(env, null), this.#reports.nccl.of(pid)];
    const rank = byLauncher ?? this.#byNccl(pid);
    if (!rank) return null;
    const ancestors: number[] = [];
    for (
      let up = stat.parent;
      parents.has(up) && !ancestors.includes(up);
      up = parents.get(up) ?? 0
    )
      ancestors.push(up);
    return {
      ...{ pid, index: rank.index, count: rank.count, ancestors, port: env.MASTER_PORT ?? null },
      distance: byLauncher ? launcherDistanceOf(env) : BY_NCCL,
      node: nodeOf(env, hostname()),
      usesMpi: !!(env.OMPI_COMM_WORLD_RANK ?? env.PMI_RANK ?? env.PMIX_RANK),
      weight: calls ? 3 : this.#reports.pids.includes(pid) ? 2 : Number(!!places),
    };
  }

  /** Its number in its largest communicator, unless it has several there, one for each of its GPUs. */
  #byNccl(pid: number): Pick<Rank, 'index' | 'count'> | null {
    const all = this.#reports.nccl.of(pid)?.communicators ?? [];
    const [largest] = all.toSorted((a, b) => b.size - a.size);
    if (!largest || all.some((one) => one !== largest && one.id === largest.id)) return null;
    return { index: largest.rank, count: largest.size };
  }
}

/** Null if it cannot be read now. */
async function environmentOf({ stat, threads }: SampledProcess): Promise<JobVariables | null> {
  if (threads.some(({ counters }) => counters.state === 'D')) return null;
  const bytes = await readWithoutHanging(stat.pid, 'environ', MAX_ENVIRONMENT_BYTES);
  return bytes?.length ? variablesIn(bytes.toString().split('\0')) : null;
}
