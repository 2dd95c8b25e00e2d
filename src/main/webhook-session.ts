import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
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

/** Null if the address is empty or will do. */
export function whyNoWebhook(address: string): string | null {
  try {
    if (address) parseAddress(address);
    return null;
  } catch (error) {
    return `"webhook" in settings.json is not in use. ${messageOf(error)}`;
  }
}

/** Tells the webhook in the settings, whichever that is at the time. */
export function relayAlerts(
  monitor: Monitor,
  settings: SettingsFile,
  warn: (message: string | null) => void,
): void {
  let address = '';
  let relay: ReturnType<typeof relayTo> | null = null;
  const live = new Map<string, Snapshot>();
  monitor.on('update', (update) => {
    if (settings.current.webhook !== address) {
      [address, relay] = [settings.current.webhook, null];
      if (address && !whyNoWebhook(address)) {
        const webhook = new Webhook(parseAddress(address), warn);
        webhook.onSuccess = () => warn(null);
        relay = relayTo(webhook);
      }
      // A new relay must know which runs were live, or the end of one would be no news.
      relay?.({ runs: [...live.values()], removed: [] });
    }
    relay?.(update);
    for (const id of update.removed) live.delete(id);
    for (const run of update.runs) {
      if (isLive(run.state)) live.set(run.id, run);
      else live.delete(run.id);
    }
  });
}
