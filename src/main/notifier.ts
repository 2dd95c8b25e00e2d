import { Notification, type BrowserWindow } from 'electron';
import type { Notice } from '../core/words/attention.ts';
import { reveal } from './window.ts';

/** When a thousand runs end together, the first few say it. Trouble has its own allowance. */
const MAX_NOTICES = 4;
const NOTICE_WINDOW_MS = 10_000;

// Linux desktops read a notification's body as markup, and not all of them undo escapes.
const withoutMarkup = (text: string): string => text.replaceAll('<', '‹').replaceAll('>', '›');

/** A click on a notification opens its run. */
export function notifier(window: BrowserWindow): (notice: Notice, id: string) => void {
  // A notification that is garbage-collected no longer reports its click.
  const kept: Notification[] = [];
  const shownAt = { routine: [] as number[], trouble: [] as number[] };
  let held: { title: string; id: string }[] = [];

  function show({ title, body }: Notice, id: string): void {
    const notification = new Notification({ title, body: withoutMarkup(body) });
    notification.on('click', () => reveal(window, id));
    notification.show();
    kept.push(notification);
    kept.splice(0, kept.length - 50);
  }

  function showHeld(): void {
    const body = held
      .slice(0, MAX_NOTICES)
      .map(({ title }) => title)
      .join('\n');
    const title =
      held.length === 1 ? '1 more run needs attention' : `${held.length} more runs need attention`;
    if (!window.isDestroyed()) show({ title, body }, held[0]?.id ?? '');
    held = [];
  }

  return (notice, id) => {
    const [now, times] = [performance.now(), shownAt[notice.isRoutine ? 'routine' : 'trouble']];
    if (now - (times.at(-MAX_NOTICES) ?? -Infinity) >= NOTICE_WINDOW_MS) {
      times.push(now);
      times.splice(0, times.length - MAX_NOTICES);
      show(notice, id);
    } else if (!notice.isRoutine && held.push({ title: notice.title, id }) === 1) {
      setTimeout(showHeld, NOTICE_WINDOW_MS);
    }
  };
}
