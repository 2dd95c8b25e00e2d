import { existsSync, mkdirSync, readFileSync, watchFile, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import {
  DEFAULT_SETTINGS,
  parseSettings,
  type ReadSettings,
  type Settings,
} from '../core/contracts/settings.ts';
import { plainText } from '../core/log/text.ts';
import { causeOf, codeOf, UserError } from '../system/user-error.ts';

const LOOK_MS = 1000;

/**
 * The user may edit the file too, so it is read before each change, and what we cannot use stays in
 * it. A change is written aside, synced and renamed, so a crash leaves the old file or the new.
 */
export class SettingsFile {
  current: Settings = DEFAULT_SETTINGS;
  /** What is wrong with the file. */
  problem: string | null = null;
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
    this.reload();
  }

  /** Tells of each change to the file, once it has been read. */
  watch(listener: () => void): void {
    watchFile(this.#path, { interval: LOOK_MS, persistent: false }, () => {
      this.reload();
      listener();
    });
  }

  /** What the file holds: null if that is no settings, and undefined if it cannot be opened. */
  reload(): ReadSettings | null | undefined {
    let read: ReadSettings | string;
    try {
      read = this.#read();
    } catch (error) {
      this.current = { ...this.current, keepDays: 0 };
      this.problem = `${this.#path} cannot be used: ${causeOf(error)}. Until that is mended, no setting is saved.`;
      return undefined;
    }
    if (typeof read === 'string') {
      this.current = { ...this.current, keepDays: 0 };
      this.problem = `The settings could not be read from ${this.#path}: ${plainText(read, 300)} Mend it, or change any setting to start a new file. The old one is then kept beside it.`;
      return null;
    }
    this.current = read.settings;
    const flaws = plainText(read.wrong.join(' '), 1000);
    this.problem = flaws ? `In ${this.#path}: ${flaws}` : null;
    return read;
  }

  change(change: Partial<Settings>): void {
    const read = this.reload();
    // A window's size is not worth replacing a file that the user may be half way through.
    if (read === undefined || (!read && change.window)) throw new UserError(this.problem ?? '');
    const next: Record<string, unknown> = {
      ...(read ? DEFAULT_SETTINGS : this.current),
      ...read?.saved,
      ...change,
    };
    for (const list of ['hosts', 'folders'] as const)
      if (change[list]) next[list] = [...change[list], ...(read?.setAside[list] ?? [])];
    try {
      mkdirSync(dirname(this.#path), { recursive: true });
      if (!read) this.#keepCopy();
      writeFileAtomic.sync(this.#path, `${JSON.stringify(next, null, 2)}\n`, { mode: 0o600 });
    } catch (error) {
      throw new UserError(`Cannot save ${this.#path}: ${causeOf(error)}. Nothing was changed.`);
    }
    this.reload();
  }

  #read(): ReadSettings | string {
    try {
      return parseSettings(readFileSync(this.#path, 'utf8'));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return parseSettings('{}');
      throw error;
    }
  }

  #keepCopy(): void {
    let copy = `${this.#path}.broken`;
    for (let number = 2; existsSync(copy); number++) copy = `${this.#path}.broken.${number}`;
    writeFileSync(copy, readFileSync(this.#path), { mode: 0o600 });
  }
}
