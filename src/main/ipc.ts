import { ipcMain, type BrowserWindow } from 'electron';
import { EVENT_CHANNEL, REQUEST_CHANNEL, type Events } from '../core/contracts/app-contract.ts';
import { answer, type Handlers } from '../monitor/requests.ts';
import { APP_URL } from './app-protocol.ts';

/** Answers our own page in our own window, and nothing else. */
export function serveRequests(window: BrowserWindow, handlers: Handlers): void {
  ipcMain.handle(REQUEST_CHANNEL, (event, name: unknown, argument: unknown) => {
    const frame = event.senderFrame;
    if (frame !== window.webContents.mainFrame || !frame.url.startsWith(APP_URL)) {
      return { error: 'Only the Warpwatch window may make requests.' };
    }
    return answer<unknown>(handlers, name, argument);
  });
}

export function send<K extends keyof Events>(
  window: BrowserWindow,
  name: K,
  payload: Events[K],
): void {
  if (!window.isDestroyed()) window.webContents.send(EVENT_CHANNEL, name, payload);
}
