import { Notification, type BrowserWindow } from 'electron';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { noticeOf, taskbarProgress, type Notice } from '../core/words/attention.ts';
import type { Monitor } from '../monitor/monitor.ts';
import { send } from './ipc.ts';
import type { SettingsFile } from './settings-file.ts';

const TASKBAR_GAP_MS = 200;
/** When a thousand ranks end together, the first few say it. */
const MAX_NOTICES = 4;
const NOTICE_WINDOW_MS = 10_000;

/** Keeps the taskbar's bar current, and notifies when a run ends or gets into trouble. */
export function drawAttention(
  window: BrowserWindow,
  monitor: Monitor,
  settings: SettingsFile,
): void {
  const live = new Map<string, Snapshot>();
  const warned = new Set<string>();
  const notify = notifier(window);
  let taskbarTimer: NodeJS.Timeout | null = null;

  function updateTaskbar(): void {
    taskbarTimer = null;
    const { fraction, mode } = taskbarProgress([...live.values()]);
    if (!window.isDestroyed()) window.setProgressBar(fraction, { mode });
  }

  monitor.on('update', ({ runs, removed }) => {
    for (const id of removed) {
      live.delete(id);
      warned.delete(id);
    }
    for (const run of runs) {
      const notice = noticeOf(live.get(run.id), run);
      const isRepeat = notice?.isWarning && warned.has(run.id);
      if (notice && !isRepeat && !run.foldedInto && settings.current.notifications)
        notify(notice, run.id);
      if (notice?.isWarning) warned.add(run.id);
      if (isLive(run.state) && !run.foldedInto) live.set(run.id, run);
      else for (const ids of [live, warned]) ids.delete(run.id);
    }
    taskbarTimer ??= setTimeout(updateTaskbar, TASKBAR_GAP_MS);
  });
}

function notifier(window: BrowserWindow): (notice: Notice, id: string) => void {
  // A notification that is garbage-collected no longer reports its click.
  const recent: { shownAt: number; notification: Notification }[] = [];
  return ({ title, body }, id) => {
    const shownAt = performance.now();
    if (shownAt - (recent.at(-MAX_NOTICES)?.shownAt ?? -Infinity) < NOTICE_WINDOW_MS) return;
    const notification = new Notification({ title, body: withoutMarkup(body) });
    notification.on('click', () => {
      window.show();
      send(window, 'reveal', id);
    });
    notification.show();
    recent.push({ shownAt, notification });
    recent.splice(0, recent.length - 50);
  };
}

// Linux desktops read a notification's body as markup, and not all of them undo escapes.
function withoutMarkup(text: string): string {
  return text.replaceAll('<', '‹').replaceAll('>', '›');
}
