/** The flags for a job that nobody watches. */
import type { Command } from 'commander';
import { messageOf } from '../core/log/text.ts';
import { parseAddress } from '../outputs/chat-formats.ts';
import { Webhook } from '../outputs/webhook.ts';

export interface NightOptions {
  notify?: string;
  onStall?: string;
  onEnd?: string;
  killOnStall?: boolean;
}

export const addNotifyOption = (command: Command): Command =>
  command.option(
    '--notify <url>',
    'tell this webhook of stalls, failures and ends: Slack, Discord, ntfy or plain JSON (default: WARPWATCH_NOTIFY)',
  );

export const addNightOptions = (command: Command): Command =>
  addNotifyOption(command)
    .option('--on-stall <command>', 'run this in a shell when it stalls')
    .option('--on-end <command>', 'run this in a shell when it has ended')
    .option('--kill-on-stall', 'when it stalls, save where it is stuck, stop it, and exit with 3');

/** It also takes the address out of our command line and our environment, where others could read it. */
export function webhookOf(
  { notify }: NightOptions,
  command: Command,
  warn: (message: string) => void,
): Webhook | null {
  const typed = notify ?? process.env.WARPWATCH_NOTIFY;
  delete process.env.WARPWATCH_NOTIFY;
  if (!typed?.trim()) return null;
  if (notify) process.title = `warpwatch ${command.name()}`;
  try {
    return new Webhook(parseAddress(typed), warn);
  } catch (error) {
    if (notify) command.error(`error: ${messageOf(error)}`);
    // A mistake in a variable must not keep every job from starting.
    warn(`WARPWATCH_NOTIFY is ignored. ${messageOf(error)}`);
    return null;
  }
}
