import { ipcMain, type BrowserWindow } from 'electron';
import type { z } from 'zod';
import {
  EVENT_CHANNEL,
  REQUEST_CHANNEL,
  type Answer,
  type Argument,
  type Events,
  type Reply,
  type RequestName,
} from '../core/contracts/app-contract.ts';
import { messageOf } from '../core/log/text.ts';
import { APP_URL } from './app-protocol.ts';

export type Handlers = {
  [K in RequestName]: {
    takes: z.ZodType<Argument<K>>;
    handle(argument: Argument<K>): Answer<K> | Promise<Answer<K>>;
  };
};

/** Answers our own page in our own window, and nothing else. */
export function serveRequests(window: BrowserWindow, handlers: Handlers): void {
  ipcMain.handle(REQUEST_CHANNEL, (event, name: unknown, argument: unknown) => {
    const frame = event.senderFrame;
    if (frame !== window.webContents.mainFrame || !frame.url.startsWith(APP_URL)) {
      return { error: 'Only the Warpwatch window may make requests.' };
    }
    if (typeof name !== 'string' || !Object.hasOwn(handlers, name)) {
      return { error: 'There is no such request.' };
    }
    return answer(handlers[name as RequestName], argument);
  });
}

async function answer<K extends RequestName>(
  handler: Handlers[K],
  argument: unknown,
): Promise<Reply<Answer<K>>> {
  const parsed = handler.takes.safeParse(argument);
  if (!parsed.success) return { error: parsed.error.issues[0]?.message ?? 'Invalid request.' };
  try {
    return { value: await handler.handle(parsed.data) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

export function send<K extends keyof Events>(
  window: BrowserWindow,
  name: K,
  payload: Events[K],
): void {
  if (!window.isDestroyed()) window.webContents.send(EVENT_CHANNEL, name, payload);
}
