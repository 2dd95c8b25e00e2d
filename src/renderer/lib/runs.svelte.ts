import { SvelteMap } from 'svelte/reactivity';
import type { HostStatus } from '../../core/contracts/hosts.ts';
import type { Problem, RunsUpdate } from '../../core/contracts/runs-update.ts';
import { newestFirst, type Snapshot } from '../../core/snapshot/snapshot.ts';
import { on, request } from './backend.ts';

/** A mirror of the main process's runs. A change to one run redraws that run alone. */
class Runs {
  readonly byId = new SvelteMap<string, Snapshot>();
  /** Newest first. */
  ids = $state.raw<string[]>([]);
  /** The same without the ranks and nested loops that are folded into a row. */
  rowIds = $state.raw<string[]>([]);
  problems = $state.raw<Problem[]>([]);
  hosts = $state.raw<HostStatus[]>([]);
  /** Null until the first runs have arrived. */
  dir = $state<string | null>(null);

  async attach(): Promise<void> {
    on('runs', (update) => this.#apply(update));
    this.dir = await request('attach', null);
  }

  #apply({ runs, removed, problems, hosts }: RunsUpdate): void {
    let reorder = false;
    for (const id of removed) reorder = this.byId.delete(id) || reorder;
    for (const run of runs) {
      const before = this.byId.get(run.id);
      reorder ||= before?.startedAt !== run.startedAt || before.foldedInto !== run.foldedInto;
      this.byId.set(run.id, run);
    }
    if (reorder) {
      const all = [...this.byId.values()].sort(newestFirst);
      this.ids = all.map(({ id }) => id);
      this.rowIds = all
        .filter(({ foldedInto }) => !this.byId.has(foldedInto ?? ''))
        .map(({ id }) => id);
    }
    if (JSON.stringify(hosts) !== JSON.stringify(this.hosts)) this.hosts = hosts;
    if (problems.length > 0 || this.problems.length > 0) this.problems = problems;
  }
}

export const runs = new Runs();
