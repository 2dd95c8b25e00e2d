/** The runs, each with the version at which it last changed, so that a viewer can ask for what it lacks. */
import { randomUUID } from 'node:crypto';
import type { RunsUpdate } from '../core/contracts/runs-update.ts';
import type { ChangesQuery, Cursor } from '../core/contracts/serving.ts';
import { standsElsewhere } from '../core/listing/placing.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';

/** Where more runs than this have changed, those out of view get their figures only now and then. */
const MANY_CHANGES = 60;
const WHOLE_EVERY_MS = 5000;
const MOST_REMOVED = 10_000;

interface Entry {
  run: Snapshot;
  changed: number;
  /** The version at which more than its figures last changed. */
  moved: number;
  /** Made once for all viewers. */
  json?: string;
}

export interface Batch {
  cursor: Cursor;
  isFresh: boolean;
  removed: string[];
  /** Each run as JSON. */
  runs: string[];
}

export class ChangeFeed {
  readonly #server = randomUUID();
  readonly #entries = new Map<string, Entry>();
  readonly #removed = new Map<string, number>();
  #version = 0;
  /** A viewer that is further behind may have missed a removal, and starts afresh. */
  #oldest = 0;

  take({ runs, removed }: Pick<RunsUpdate, 'runs' | 'removed'>): void {
    const version = ++this.#version;
    for (const id of removed) if (this.#entries.delete(id)) this.#removed.set(id, version);
    for (const run of runs) {
      const before = this.#entries.get(run.id);
      const moved = before && !standsElsewhere(before.run, run) ? before.moved : version;
      this.#entries.set(run.id, { run, changed: version, moved });
      this.#removed.delete(run.id);
    }
    if (this.#removed.size <= MOST_REMOVED) return;
    this.#removed.clear();
    this.#oldest = version;
  }

  since({ cursor, focus }: ChangesQuery, now: number): Batch {
    const known = cursor?.server === this.#server && cursor.version >= this.#oldest ? cursor : null;
    const { version = 0, wholeVersion = 0, wholeAt = -Infinity } = known ?? {};
    const changed = [...this.#entries.values()].filter((entry) => entry.changed > wholeVersion);
    const isWhole = changed.length <= MANY_CHANGES || now - wholeAt >= WHOLE_EVERY_MS;
    const inView = new Set(focus);
    const due = changed.filter(
      ({ run, moved }) => isWhole || moved > version || inView.has(run.id),
    );
    return {
      cursor: {
        server: this.#server,
        version: this.#version,
        ...(isWhole ? { wholeVersion: this.#version, wholeAt: now } : { wholeVersion, wholeAt }),
      },
      isFresh: !known,
      removed: [...(known ? this.#removed : [])].flatMap(([id, at]) => (at > version ? id : [])),
      runs: due.map((entry) => (entry.json ??= JSON.stringify(entry.run))),
    };
  }
}
