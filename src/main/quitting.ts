import { app, type BrowserWindow } from 'electron';
import type { Monitor } from '../monitor/monitor.ts';
import { confirm } from './confirm.ts';
import type { SettingsFile } from './settings-file.ts';
import { reveal } from './window.ts';

/** Asks before quitting would stop runs, and leaves none of their processes behind. */
export function guardQuitting(
  window: BrowserWindow,
  monitor: Monitor,
  settings: SettingsFile,
): void {
  let wantsToQuit = false;
  let stage: 'open' | 'leaving' | 'free' = 'open';

  async function leave(): Promise<void> {
    const count = monitor.launchedIds().length;
    if (count > 0) reveal(window);
    const allowed =
      count === 0 ||
      (await confirm(window, {
        message: count === 1 ? 'A run is still going.' : `${count} runs are still going.`,
        detail: 'Quitting stops the workloads started here. Programs started elsewhere go on.',
        action: 'Stop and quit',
      }));
    if (allowed) await monitor.close();
    [stage, wantsToQuit] = [allowed ? 'free' : 'open', allowed];
    if (allowed) app.quit();
  }

  app.on('before-quit', () => (wantsToQuit = true));
  // Quitting from the menu closes the window first, so this sees both.
  window.on('close', (event) => {
    if (stage === 'free') return;
    event.preventDefault();
    if (stage === 'leaving') return;
    if (settings.current.keepWatching && !wantsToQuit) return window.hide();
    stage = 'leaving';
    void leave();
  });
}
