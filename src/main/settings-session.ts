import { nativeTheme, type BrowserWindow } from 'electron';
import type { SettingsState } from '../core/contracts/app-contract.ts';
import type { Choices, PlaceChange } from '../core/contracts/settings.ts';
import { messageOf } from '../core/log/text.ts';
import { DAY_MS, retentionOf } from '../monitor/control/retention.ts';
import { pruneHostCopies } from '../monitor/places/ssh/host-copies.ts';
import type { Monitor } from '../monitor/monitor.ts';
import { parseAddress } from '../outputs/chat-formats.ts';
import { UserError } from '../system/user-error.ts';
import { confirm } from './confirm.ts';
import { send } from './ipc.ts';
import type { SettingsFile } from './settings-file.ts';
import { whyNoWebhook } from './webhook-session.ts';

/** Puts the settings into effect. */
export class SettingsSession {
  readonly #window: BrowserWindow;
  readonly #monitor: Monitor;
  readonly #file: SettingsFile;
  #warning: string | null = null;

  constructor(window: BrowserWindow, monitor: Monitor, file: SettingsFile) {
    this.#window = window;
    this.#monitor = monitor;
    this.#file = file;
    file.watch(() => {
      this.#warning = null;
      this.#apply();
    });
  }

  /** For trouble with a setting that is well formed. It stands until the next change, or until null. */
  warn(message: string | null): void {
    if (message === this.#warning) return;
    this.#warning = message;
    send(this.#window, 'settings', this.state());
  }

  state(): SettingsState {
    const { current, stored } = this.#file;
    const retention = retentionOf(this.#monitor.dir, stored);
    const problem =
      retention.decidedBy === 'mistake'
        ? retention.reason
        : (stored.problem ?? whyNoWebhook(current.webhook) ?? this.#warning);
    return { preferences: current, retention, problem };
  }

  async change(change: Partial<Choices>): Promise<SettingsState> {
    if (change.webhook) parseAddress(change.webhook);
    const days = change.keepDays;
    if (days !== undefined && process.env.WARPWATCH_KEEP_DAYS?.trim()) {
      throw new UserError(
        'WARPWATCH_KEEP_DAYS decides how long runs are kept. Unset it to choose here.',
      );
    }
    const keepsLess = !!days && days < (this.state().retention.days ?? Infinity);
    const question = {
      message: `Delete ended runs that are over ${days} days old?`,
      detail: 'They are removed for good, now and from now on.',
      action: 'Delete',
    };
    if (keepsLess && !(await confirm(this.#window, question))) return this.state();
    this.#file.change(change);
    this.#warning = null;
    this.#apply();
    if (keepsLess) await this.#prune().catch((error: unknown) => this.warn(messageOf(error)));
    return this.state();
  }

  /** Only Remove deletes a host's copies. They may be all that is left of its runs. */
  async changePlace(change: PlaceChange): Promise<SettingsState> {
    const removedHost = change.list === 'hosts' && !change.now ? change.was : null;
    const hasCopies =
      removedHost !== null && this.#monitor.snapshots().some(({ place }) => place === removedHost);
    const question = {
      message: `Stop watching ${removedHost}?`,
      detail: 'The copies of its logs on this machine are deleted. Nothing is deleted on the host.',
      action: 'Stop watching',
    };
    if (hasCopies && !(await confirm(this.#window, question))) return this.state();
    this.#file.changePlace(change);
    this.#apply(hasCopies ? removedHost : null);
    return this.state();
  }

  /** Applies the retention rule now, and daily for as long as the app is open. */
  async pruneDaily(): Promise<void> {
    await this.#prune().catch((error: unknown) => console.error(`warpwatch: ${messageOf(error)}`));
    setTimeout(() => void this.pruneDaily(), DAY_MS).unref();
  }

  #apply(forgottenHost: string | null = null): void {
    nativeTheme.themeSource = this.#file.current.theme;
    this.#monitor.watchAlso(this.#file.current, forgottenHost);
    send(this.#window, 'settings', this.state());
  }

  async #prune(): Promise<void> {
    this.#file.reload();
    const { days } = this.state().retention;
    if (days === null) return;
    await this.#monitor.prune(days);
    // A mistake in the file may be hiding a host.
    if (!this.#file.stored.problem)
      await pruneHostCopies(this.#file.current.hosts, Date.now() - days * DAY_MS);
  }
}
