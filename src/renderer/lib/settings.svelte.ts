import type { SettingsState } from '../../core/contracts/app-contract.ts';
import type { Choices, PlaceChange } from '../../core/contracts/settings.ts';
import { alert } from './alert.svelte.ts';
import { on, request } from './backend.ts';

/** A mirror of the main process's settings. */
class Settings {
  state = $state.raw<SettingsState | null>(null);

  async load(): Promise<void> {
    on('settings', (state) => {
      // A refusal to save names the same problem, and ends with it.
      if (this.state?.problem && !state.problem && alert.failed) alert.message = null;
      this.state = state;
    });
    this.state = await request('settings', null);
  }

  async change(change: Partial<Choices>): Promise<void> {
    this.state = await request('changeSettings', change);
  }

  async changePlace(change: PlaceChange): Promise<void> {
    this.state = await request('changePlace', change);
  }
}

export const settings = new Settings();
