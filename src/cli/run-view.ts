import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { formatProgress } from '../core/words/format.ts';
import { LiveRegion } from './terminal/live-region.ts';
import { Milestones } from './terminal/milestones.ts';
import { runTable } from './terminal/run-table.ts';
import { errorLines, plainLine, remarkLines, resultLines } from './terminal/run-text.ts';
import { canRedraw, paint, type Screen } from './terminal/screen.ts';

/** Shows one run from its start to its end: as JSON, as a bar, or as a few plain lines. */
export class RunView {
  readonly #out: Screen;
  readonly #err: Screen;
  readonly #json: boolean;
  readonly #region: LiveRegion | null;
  readonly #milestones = new Milestones();
  readonly #said = new Set<string>();

  constructor(out: Screen, err: Screen, json: boolean) {
    this.#out = out;
    this.#err = err;
    this.#json = json;
    this.#region = !json && canRedraw(out) ? new LiveRegion(out) : null;
  }

  show(run: Snapshot): void {
    if (this.#region) this.say(`Run ${run.id}`);
    if (this.#json) this.#out.write(`${JSON.stringify(run)}\n`);
    else if (this.#region)
      this.#region.draw([
        ...runTable(this.#out, [run], { showId: false }),
        ...remarkLines([run]).map((line) => paint(this.#out, 'yellow', line)),
      ]);
    else if (this.#milestones.reached(run)) this.#out.write(`${plainLine(run)}\n`);
    // Notes on the count change with it, so they wait for the end.
    const countIsMoving = isLive(run.state) && Number(run.done) > Number(run.total ?? Infinity);
    if (!countIsMoving) for (const note of run.notes) this.say(note);
  }

  /** Says a thing once, without tearing the bar. */
  say(message: string): void {
    if (this.#said.has(message)) return;
    this.#said.add(message);
    if (this.#region) this.#region.printAbove(message);
    else this.#err.write(`${message}\n`);
  }

  summarize(run: Snapshot): void {
    const count = this.#region && run.done ? [`  counted: ${formatProgress(run)}`] : [];
    const results = this.#json ? [] : [...count, ...resultLines(run)];
    for (const line of results) this.#out.write(`${line}\n`);
    for (const line of errorLines(run)) this.#err.write(`${paint(this.#err, 'red', line)}\n`);
  }
}
