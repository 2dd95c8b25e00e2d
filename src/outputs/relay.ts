import type { RunsUpdate } from '../core/contracts/runs-update.ts';
import { Alerts } from './alerts.ts';
import type { Webhook } from './webhook.ts';

/** A listener for a monitor's updates. A job speaks for its ranks, and a command for the runs inside it. */
export function relayTo(webhook: () => Webhook | null): (update: RunsUpdate) => void {
  const alerts = new Alerts();
  return ({ runs, removed }) => {
    for (const id of removed) alerts.forget(id);
    for (const run of runs) {
      const alert =
        run.foldedInto || run.parent ? null : alerts.take(run, performance.now() / 1000);
      if (alert) webhook()?.send(alert);
    }
  };
}
