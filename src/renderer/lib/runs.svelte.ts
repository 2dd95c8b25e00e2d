import { SvelteMap } from 'svelte/reactivity';
import type { HostStatus } from '../../core/contracts/hosts.ts';
import type { Problem, RunsUpdate } from '../../core/contracts/runs-update.ts';
import { familiesOf } from '../../core/listing/arrangement.ts';
import { standsElsewhere } from '../../core/listing/placing.ts';
import { newestFirst, type Snapshot } from '../../core/snapshot/snapshot.ts';
import { on, request } from './backend.ts';

const [MANY_RUNS, MANY_NEW_RUNS, LOADING_GAP_MS] = [500, 10, 500];

/** A mirror of the back end's runs. A change to one run redraws that run alone. */
class Runs {
  readonly byId = new SvelteMap<string, Snapshot>();
  /** Newest first. */
  ids = $state.raw<string[]>([]);
  /** It changes when a run comes, goes, or changes its place in the list, and not with its figures. */
  families = $state.raw(new Map<string, Snapshot[]>());
  problems = $state.raw<Problem[]>([]);
  hosts = $state.raw<HostStatus[]>([]);
  /** Null until the first runs have arrived. */
  dir = $state<string | null>(null);
  readonly #waiting: RunsUpdate[] = [];

  async attach(): Promise<void> {
    on('runs', (update) => this.#take(update));
    const dir = await request('attach', null);
    this.#applyWaiting();
    this.dir = dir;
  }

  /** Newest first: a command's kernels and runs, a job's ranks, or nested runs. */
  inside(id: string, most = Infinity): Snapshot[] {
    return (this.families.get(id) ?? [])
      .slice(0, most)
      .flatMap((one) => this.byId.get(one.id) ?? []);
  }

  /** A big folder's runs arrive in many updates, and sorting them after each would freeze the page. */
  #take(update: RunsUpdate): void {
    if (this.#waiting.push(update) > 1) return;
    const isLoading =
      this.byId.size > MANY_RUNS &&
      update.runs.filter(({ id }) => !this.byId.has(id)).length > MANY_NEW_RUNS;
    if (isLoading) setTimeout(() => this.#applyWaiting(), LOADING_GAP_MS);
    else this.#applyWaiting();
  }

  #applyWaiting(): void {
    const moves = this.#waiting.splice(0).map((update) => this.#apply(update));
    if (!moves.includes(true)) return;
    const all = [...this.byId.values()].sort(newestFirst);
    this.ids = all.map(({ id }) => id);
    this.families = familiesOf(all);
  }

  /** Returns whether the list's order may have changed. */
  #apply({ runs, removed, problems, hosts }: RunsUpdate): boolean {
    let reorder = false;
    for (const id of removed) reorder = this.byId.delete(id) || reorder;
    for (const run of runs) {
      const before = this.byId.get(run.id);
      reorder ||= !before || standsElsewhere(before, run);
      this.byId.set(run.id, run);
    }
    if (JSON.stringify(hosts) !== JSON.stringify(this.hosts)) this.hosts = hosts;
    if (problems.length > 0 || this.problems.length > 0) this.problems = problems;
    return reorder;
  }
}

export const runs = new Runs();
