import type { Monitor } from '../monitor/monitor.ts';
import { parseAddress } from '../outputs/chat-formats.ts';
import { relayTo } from '../outputs/relay.ts';
import { Webhook } from '../outputs/webhook.ts';
import { messageOf } from '../core/log/text.ts';
import { UserError } from '../system/user-error.ts';
import type { SettingsFile } from './settings-file.ts';

export async function testWebhook(address: string): Promise<void> {
  const failure = await new Webhook(parseAddress(address), () => undefined).test();
  if (failure) throw new UserError(failure);
}

/** Tells the webhook in the settings, whichever that is at the time. */
export function relayAlerts(
  monitor: Monitor,
  settings: SettingsFile,
  warn: (message: string) => void,
): void {
  let known: { address: string; webhook: Webhook | null } = { address: '', webhook: null };
  function current(): Webhook | null {
    const address = settings.current.webhook;
    if (address === known.address) return known.webhook;
    known = { address, webhook: null };
    try {
      if (address) known.webhook = new Webhook(parseAddress(address), warn);
    } catch (error) {
      warn(messageOf(error));
    }
    return known.webhook;
  }
  monitor.on('update', relayTo(current));
}
