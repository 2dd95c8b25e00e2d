/** Follows the server's runs, by asking again and again what has changed. That passes every proxy. */
import type { Changes, ChangesQuery } from '../../core/contracts/serving.ts';
import { NO_ESTIMATE } from '../../core/estimate/projection.ts';
import { messageOf } from '../../core/log/text.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { isLive } from '../../core/verdict/state.ts';
import { formatTimeOfDay } from '../../core/words/dates.ts';
import type { Emit } from './page-bridge.ts';
import { NO_ANSWER, post } from './server-calls.ts';

const [POLL_MS, RETRY_MS] = [250, 1000];
/** A link that is quiet for this long is called down, though its answer may still come. */
const LATE_MS = 5000;
const GIVE_UP_MS = { fresh: 120_000, changes: 30_000 };

/** The job may well be running, but its state and its time left are not known. */
const disconnected = (run: Snapshot): Snapshot => ({
  ...run,
  ...NO_ESTIMATE,
  ...{ state: 'disconnected', stall: null, quiet: null, stillSeconds: null },
  progress: run.progress && { ...run.progress, rate: null, etaSeconds: null, stillSeconds: null },
  memory: run.memory && { ...run.memory, outInSeconds: null },
});

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export class ServerRuns {
  readonly byId = new Map<string, Snapshot>();
  focus: string[] = [];
  readonly #emit: Emit;
  #cursor: ChangesQuery['cursor'] = null;
  #heardAt: number | null = null;
  #isDown = false;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  /** Gives the folder once the first runs have come, and goes on for as long as the page lives. */
  follow(): Promise<string> {
    return new Promise((resolve) => void this.#poll(resolve));
  }

  async #poll(onFolder: (dir: string) => void): Promise<never> {
    for (;;) {
      const late = setTimeout(() => this.#cursor && this.#showDown(NO_ANSWER), LATE_MS);
      const changes = await this.#ask().finally(() => clearTimeout(late));
      if (typeof changes === 'string') this.#showDown(changes);
      else onFolder(this.#take(changes).dir);
      await sleep(this.#isDown ? RETRY_MS : POLL_MS);
      if (document.hidden)
        await new Promise((resolve) =>
          document.addEventListener('visibilitychange', resolve, { once: true }),
        );
    }
  }

  /** Gives what went wrong, if anything did. */
  #ask(): Promise<Changes | string> {
    const query: ChangesQuery = { cursor: this.#cursor, focus: this.focus };
    return post(
      'changes',
      query,
      AbortSignal.timeout(GIVE_UP_MS[this.#cursor ? 'changes' : 'fresh']),
    ).then((response) => response.json().catch(() => NO_ANSWER), messageOf);
  }

  #take(changes: Changes): Changes {
    const { isFresh, problems, hosts } = changes;
    const arrived = new Set(changes.runs.map(({ id }) => id));
    const removed = isFresh
      ? [...this.byId.keys()].filter((id) => !arrived.has(id))
      : changes.removed;
    for (const id of removed) this.byId.delete(id);
    for (const run of changes.runs) this.byId.set(run.id, run);
    const runs = this.#isDown ? [...this.byId.values()] : changes.runs;
    [this.#cursor, this.#heardAt, this.#isDown] = [changes.cursor, Date.now(), false];
    this.#emit('runs', { runs, removed, problems, hosts });
    this.#emit('sensors', changes.sensors);
    this.#emit('link', null);
    return changes;
  }

  #showDown(problem: string): void {
    const age =
      this.#heardAt === null ? '' : ` The figures are from ${formatTimeOfDay(this.#heardAt)}.`;
    this.#emit(
      'link',
      `${problem}${age}${problem === NO_ANSWER ? ' This page reconnects by itself.' : ''}`,
    );
    if (this.#isDown) return;
    this.#isDown = true;
    const runs = [...this.byId.values()].filter(({ state }) => isLive(state)).map(disconnected);
    this.#emit('runs', { runs, removed: [], problems: [], hosts: [] });
    this.#emit('sensors', []);
  }
}
