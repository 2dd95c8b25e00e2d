import { readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { RowIds } from '../core/folding/folding.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { cacheDir } from '../system/run-files.ts';

const MAX_RANKS = 4096;
const SAVE_DELAY_MS = 500;

const stored = z.record(z.string(), z.string());
const path = (): string => join(cacheDir(), 'job-ids.json');

function load(): Map<string, string> {
  try {
    return new Map(Object.entries(stored.parse(JSON.parse(readFileSync(path(), 'utf8')))));
  } catch {
    return new Map();
  }
}

/**
 * Remembers the latest ranks' rows in the user's cache, so that the next command gives a job the
 * same id. No id that is worked out from the logs alone can both outlast changes to the job's own
 * ranks and stay put when an earlier launch is deleted. Without the file, ids are worked out afresh.
 */
export class StoredRowIds implements RowIds {
  readonly #dir: string;
  readonly #unsaved = new Map<string, string | undefined>();
  #known: Map<string, string> | null = null;
  #timer: NodeJS.Timeout | undefined;
  #saving: Promise<void> = Promise.resolve();

  constructor(dir: string) {
    this.#dir = dir;
  }

  get(run: Snapshot): string | undefined {
    return (this.#known ??= load()).get(this.#keyOf(run));
  }

  set(run: Snapshot, rowId: string | undefined): void {
    this.#unsaved.set(this.#keyOf(run), rowId);
    this.#timer ??= setTimeout(() => void this.save(), SAVE_DELAY_MS).unref();
  }

  save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return (this.#saving = this.#saving.then(() => this.#write()).catch(() => undefined));
  }

  async #write(): Promise<void> {
    if (this.#unsaved.size === 0) return;
    const onDisk = load(); // another command may have added to it
    const merged = new Map([...onDisk, ...this.#unsaved]);
    this.#unsaved.clear();
    const kept = [...merged]
      .filter((entry): entry is [string, string] => entry[1] !== undefined)
      .sort(([a], [b]) => (a < b ? 1 : -1))
      .slice(0, MAX_RANKS);
    this.#known = new Map(kept);
    if (kept.length === onDisk.size && kept.every(([key, id]) => onDisk.get(key) === id)) return;
    await mkdir(dirname(path()), { recursive: true, mode: 0o700 });
    await writeFileAtomic(path(), JSON.stringify(Object.fromEntries(kept)), { fsync: false });
  }

  // The start comes first, so that keys sort by age.
  #keyOf({ startedAt, id, place }: Snapshot): string {
    return `${startedAt ?? ''} ${id} ${place === null ? this.#dir : ''}`;
  }
}
