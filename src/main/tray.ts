import { join } from 'node:path';
import { app, Menu, nativeImage, Tray, type BrowserWindow } from 'electron';
import { isInTrouble } from '../core/listing/arrangement.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { taskbarProgress } from '../core/words/attention.ts';
import { formatPercent } from '../core/words/format.ts';
import { ringIcon } from './tray-icon.ts';
import { reveal } from './window.ts';

const LISTED_RUNS = 8;

function lineOf({ name, state, percent }: Snapshot): string {
  return `${name.slice(0, 40)}: ${state}${percent === null ? '' : `, ${formatPercent(percent)}`}`;
}

/** Returns what shows the live runs there. Some Linux desktops have neither a click nor a tip, so the menu has it all. */
export function createTray(window: BrowserWindow): (live: Snapshot[]) => void {
  const atRest = nativeImage
    .createFromPath(join(import.meta.dirname, '../../build/icon.png'))
    .resize({ width: 32 });
  const tray = new Tray(atRest).on('click', () => reveal(window));
  let shown = '';
  return (live) => {
    const troubled = live.filter(isInTrouble);
    const listed = [...new Set([...troubled, ...live])].slice(0, LISTED_RUNS);
    const { fraction, mode } = taskbarProgress(live);
    const known = mode === 'normal' || mode === 'paused';
    const summary = [
      live.length === 1 ? '1 live run' : `${live.length || 'No'} live runs`,
      known && `${Math.round(fraction * 100)}%`,
      troubled.length > 0 && `${troubled.length} in trouble`,
    ]
      .filter(Boolean)
      .join(', ');
    const all = JSON.stringify([summary, listed.map((run) => run.id + lineOf(run))]);
    if (all === shown) return;
    shown = all;
    tray.setImage(live.length > 0 ? ringIcon(known ? fraction : 0, troubled.length > 0) : atRest);
    tray.setToolTip(`Warpwatch: ${summary}`);
    tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: summary, enabled: false },
        ...listed.map((run) => ({
          label: lineOf(run).replaceAll('&', '&&'), // alone, it marks a shortcut
          click: () => reveal(window, run.id),
        })),
        { type: 'separator' },
        { label: 'Show Warpwatch', click: () => reveal(window) },
        { label: 'Quit', click: () => app.quit() },
      ]),
    );
  };
}
