/** The back end of a page that `warpwatch serve` gave. */
import type { Bridge } from '../../core/contracts/app-contract.ts';
import { ANSWERED, DOWNLOADS } from '../../core/contracts/serving.ts';
import { cancelQuestion } from '../../core/listing/actions.ts';
import { isLive } from '../../core/verdict/state.ts';
import { pageBridge } from './page-bridge.ts';
import { call, download } from './server-calls.ts';
import { ServerRuns } from './server-runs.ts';

export const serverBridge = (): Bridge =>
  pageBridge((emit) => {
    const runs = new ServerRuns(emit);

    // The button asks too: on a phone, a slip of the thumb would end a night's work.
    async function cancel(id: string): Promise<void> {
      const run = runs.byId.get(id);
      if (!run || !isLive(run.state)) return;
      const { message, detail } = cancelQuestion(run.name);
      if (confirm(`${message}\n\n${detail}`)) await call('cancel', id);
    }

    return {
      ...Object.fromEntries(
        ANSWERED.map((name) => [name, (argument: unknown) => call(name, argument)]),
      ),
      ...Object.fromEntries(
        DOWNLOADS.map((name) => [name, (argument: unknown) => download(name, argument)]),
      ),
      attach: () => runs.follow(),
      focus: (ids) => void (runs.focus = ids),
      cancel,
      askToCancel: cancel,
    };
  });
