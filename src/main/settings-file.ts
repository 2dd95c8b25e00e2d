import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { DEFAULT_SETTINGS, parseSettings, type Settings } from '../core/contracts/settings.ts';
import { causeOf, codeOf, UserError } from '../system/user-error.ts';

/** Each change is written aside, synced and renamed, so a crash leaves the old file or the new. */
export class SettingsFile {
  current: Settings = DEFAULT_SETTINGS;
  /** What was wrong with the file. */
  problem: string | null = null;
  readonly #path: string;
  #mayReplace = true;

  constructor(path: string) {
    this.#path = path;
    try {
      this.#read();
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return;
      this.#mayReplace = false;
      this.problem = `${path} cannot be used: ${causeOf(error)}. Mend that and start Warpwatch again; until then no setting is saved.`;
    }
  }

  change(change: Partial<Settings>): void {
    if (!this.#mayReplace) throw new UserError(this.problem ?? '');
    const next = { ...this.current, ...change };
    try {
      mkdirSync(dirname(this.#path), { recursive: true });
      writeFileAtomic.sync(this.#path, `${JSON.stringify(next, null, 2)}\n`, { mode: 0o600 });
    } catch (error) {
      throw new UserError(`Cannot save ${this.#path}: ${causeOf(error)}. Nothing was changed.`);
    }
    this.current = next;
  }

  #read(): void {
    const read = parseSettings(readFileSync(this.#path, 'utf8'));
    this.current = read?.settings ?? DEFAULT_SETTINGS;
    // The usual rule could delete runs that the user had chosen to keep.
    if (!read || read.wrong.includes('keepDays')) this.current = { ...this.current, keepDays: 0 };
    if (read?.wrong.length === 0) return;
    const copy = `${this.#path}.broken`;
    copyFileSync(this.#path, copy);
    const what = read ? `The saved ${read.wrong.join(' and ')}` : 'The saved settings';
    this.problem = `${what} could not be read, so defaults are in use. Choose again in Settings, or quit, mend ${copy} and rename it to settings.json.`;
  }
}
