import { nativeTheme, type BrowserWindow } from 'electron';
import type { SettingsState } from '../core/contracts/app-contract.ts';
import type { Preferences } from '../core/contracts/settings.ts';
import { messageOf } from '../core/log/text.ts';
import { DAY_MS, keepDays } from '../monitor/control/housekeeping.ts';
import type { Monitor } from '../monitor/monitor.ts';
import { parseAddress } from '../outputs/chat-formats.ts';
import { UserError } from '../system/user-error.ts';
import { confirm } from './confirm.ts';
import type { SettingsFile } from './settings-file.ts';

/** Puts the settings into effect. */
export class SettingsSession {
  readonly #window: BrowserWindow;
  readonly #monitor: Monitor;
  readonly #file: SettingsFile;

  constructor(window: BrowserWindow, monitor: Monitor, file: SettingsFile) {
    this.#window = window;
    this.#monitor = monitor;
    this.#file = file;
  }

  state(): SettingsState {
    const { current, problem } = this.#file;
    try {
      const days = keepDays(this.#monitor.dir, current.keepDays);
      return { preferences: current, keptDays: days === Infinity ? null : days, problem };
    } catch (error) {
      return { preferences: current, keptDays: null, problem: problem ?? messageOf(error) };
    }
  }

  async change(change: Partial<Preferences>): Promise<SettingsState> {
    if (change.webhook) parseAddress(change.webhook);
    const days = change.keepDays;
    if (days !== undefined && process.env.WARPWATCH_KEEP_DAYS?.trim()) {
      throw new UserError(
        'WARPWATCH_KEEP_DAYS decides how long runs are kept. Unset it to choose here.',
      );
    }
    const keepsLess = !!days && days < (this.state().keptDays ?? Infinity);
    const question = {
      message: `Delete ended runs that are over ${days} days old?`,
      detail: 'They are removed for good, now and from now on.',
      action: 'Delete',
    };
    if (keepsLess && !(await confirm(this.#window, question))) return this.state();
    this.#file.change(change);
    this.#file.problem = null;
    nativeTheme.themeSource = this.#file.current.theme;
    this.#monitor.watchAlso(this.#file.current);
    if (keepsLess)
      await this.#prune().catch((error: unknown) => (this.#file.problem = messageOf(error)));
    return this.state();
  }

  /** Applies the retention rule now, and daily for as long as the app is open. */
  async pruneDaily(): Promise<void> {
    await this.#prune().catch((error: unknown) => console.error(`warpwatch: ${messageOf(error)}`));
    setTimeout(() => void this.pruneDaily(), DAY_MS).unref();
  }

  async #prune(): Promise<void> {
    await this.#monitor.prune(this.state().keptDays ?? Infinity);
  }
}
