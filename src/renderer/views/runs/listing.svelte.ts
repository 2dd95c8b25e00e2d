/* eslint-disable svelte/prefer-svelte-reactivity -- its maps and sets are scratch work, which nothing watches */
import { untrack } from 'svelte';
import { arrange, isRun, type Entry } from '../../../core/listing/arrangement.ts';
import { isLive } from '../../../core/verdict/state.ts';
import { startOfDay } from '../../../core/words/dates.ts';
import { clock } from '../../lib/clock.svelte.ts';
import { filterAt, filters } from '../../lib/filters.ts';
import { runs } from '../../lib/runs.svelte.ts';
import { list } from '../../lib/view.ts';

const RESORT_MS = 2000;
const HOUR_MS = 3_600_000;
const STEADY_COLUMNS = ['state', 'name', 'started', 'device'];

/** The entries of the list, in order. Make it in a component. */
export class Listing {
  /** The order when the pointer came in. New runs wait at the end, so that no row moves under it. */
  #held = $state.raw<Entry[] | null>(null);
  #turn = $state(0);
  /** Days turn, and failures grow old. */
  readonly #hour = $derived(`${startOfDay(clock.now)} ${Math.floor(clock.now / HOUR_MS)}`);

  readonly #arranged = $derived.by(() => {
    void [this.#turn, this.#hour];
    const [now, { families }] = [Date.now(), runs];
    const present = untrack(() =>
      (families.get('') ?? []).map((run) => runs.byId.get(run.id) ?? run),
    );
    const [fresh, unfolded] = [new Map(families).set('', present), new Set(list.unfoldedIds)];
    return arrange(fresh, { filter: filterAt(now), sort: list.sort, unfolded, now });
  });

  readonly #steadied = $derived.by(() => {
    if (!this.#held) return { entries: this.#arranged, waiting: 0 };
    const rest = new Map(this.#arranged.map((entry) => [entry.key, entry]));
    const kept = this.#held.flatMap((before) => {
      const entry = rest.get(before.key);
      rest.delete(before.key);
      // A heading whose last run has moved elsewhere keeps its room.
      return entry ?? (isRun(before) ? [] : before);
    });
    const newcomers = [...rest.values()].filter((entry) => isRun(entry) && entry.depth === 0);
    const entries = [...kept, ...newcomers];
    return { entries: entries.some(isRun) ? entries : [], waiting: newcomers.length };
  });

  readonly entries = $derived(this.#steadied.entries);
  readonly waiting = $derived(this.#steadied.waiting);
  readonly rowIds = $derived(
    this.entries.filter((one) => isRun(one) && one.depth === 0).map(({ key }) => key),
  );

  constructor() {
    $effect.pre(() => {
      void [JSON.stringify(filters), list.sort, list.unfoldedIds];
      this.release();
    });
    $effect(() => {
      if (STEADY_COLUMNS.includes(list.sort.column)) return;
      if (!runs.families.get('')?.some(({ state }) => isLive(state))) return;
      const timer = setInterval(() => this.#turn++, RESORT_MS);
      return () => clearInterval(timer);
    });
  }

  hold(): void {
    if (this.entries.length > 0) this.#held ??= this.entries;
  }

  release(): void {
    this.#held = null;
  }

  indexOf(key: string | null | undefined): number {
    return this.entries.findIndex((entry) => entry.key === key);
  }

  /** The first run from `index` on, in that direction, and else in the other. */
  runNear(index: number, step: 1 | -1 = 1): number {
    const from = Math.max(0, Math.min(this.entries.length - 1, index));
    return (
      [from, from + step, from + 2 * step, from - step, from - 2 * step].find((at) =>
        isRun(this.entries[at]),
      ) ?? -1
    );
  }
}
