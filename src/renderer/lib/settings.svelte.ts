import type { SettingsState } from '../../core/contracts/app-contract.ts';
import type { Preferences } from '../../core/contracts/settings.ts';
import { on, request } from './backend.ts';

/** A mirror of the main process's settings. */
class Settings {
  state = $state.raw<SettingsState | null>(null);

  async load(): Promise<void> {
    on('settings', (state) => (this.state = state));
    this.state = await request('settings', null);
  }

  async change(change: Partial<Preferences>): Promise<void> {
    this.state = await request('changeSettings', change);
  }
}

export const settings = new Settings();
