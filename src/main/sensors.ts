import type { BrowserWindow } from 'electron';
import type { Monitor } from '../monitor/monitor.ts';
import { send } from './ipc.ts';

/** Returns what starts the feed. It rests while the window is out of sight: polling keeps a card awake. */
export function sensorFeed(window: BrowserWindow, monitor: Monitor): () => void {
  let stop: (() => void) | null = null;
  let hasRested = false;
  const start = (): void => {
    stop ??= monitor.followSensors((cards) => send(window, 'sensors', cards));
  };
  const rest = (): void => {
    hasRested = true;
    stop?.();
    stop = null;
    send(window, 'sensors', []);
  };
  window.on('minimize', rest).on('hide', rest).on('closed', rest);
  window.on('restore', start).on('show', () => stop === null && hasRested && start());
  return start;
}
