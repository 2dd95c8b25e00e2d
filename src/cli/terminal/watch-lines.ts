import { allProblems, type RunsUpdate } from '../../core/contracts/runs-update.ts';
import { isLive } from '../../core/verdict/state.ts';
import { Milestones } from './milestones.ts';
import { errorLines, plainLine } from './run-text.ts';
import type { Screen } from './screen.ts';

/** For a pipe: each run's milestones in words, or each of its changes as JSON. */
export class WatchLines {
  readonly #out: Screen;
  readonly #err: Screen;
  readonly #json: boolean;
  readonly #milestones = new Milestones();
  readonly #past = new Map<string, string>();
  #said = new Set<string>();

  constructor(out: Screen, err: Screen, json: boolean) {
    this.#out = out;
    this.#err = err;
    this.#json = json;
  }

  /** Runs that were over before we looked are `list`'s business. */
  begin(present: RunsUpdate): void {
    for (const { id, state } of present.runs) if (!isLive(state)) this.#past.set(id, state);
    this.take(present);
  }

  take(update: RunsUpdate): void {
    for (const id of update.removed) {
      this.#past.delete(id);
      this.#milestones.forget(id);
    }
    for (const run of update.runs) {
      if (this.#past.get(run.id) === run.state) continue;
      this.#past.delete(run.id);
      if (this.#json) this.#out.write(`${JSON.stringify(run)}\n`);
      else if (this.#milestones.reached(run)) {
        this.#out.write(`${[plainLine(run), ...errorLines(run), ...run.warnings].join('\n  ')}\n`);
      }
    }
    const problems = allProblems(update).map(
      ({ path, message }) => `warpwatch: ${path}: ${message}\n`,
    );
    for (const problem of problems) if (!this.#said.has(problem)) this.#err.write(problem);
    this.#said = new Set(problems);
  }
}
