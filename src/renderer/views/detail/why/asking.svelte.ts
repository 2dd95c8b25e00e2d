import { messageOf } from '../../../../core/log/text.ts';
import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
import { isLive } from '../../../../core/verdict/state.ts';
import { isFromBeforeStall } from '../../../../core/why/age.ts';
import type { Why } from '../../../../core/why/model.ts';
import { isReport, request } from '../../../lib/backend.ts';

/** A run's answer to "Where is it stuck?", and the asking for a new one. Make it in a component. */
export class Asking {
  failure = $state<string | null>(null);
  isLooking = $state(false);
  readonly #run: () => Snapshot;
  #latest = $state.raw<Why | null>(null);

  constructor(run: () => Snapshot) {
    this.#run = run;
    const id = $derived(run().id);
    const stage = $derived(`${isLive(run().state)} ${!!run().stall}`);
    $effect(() => {
      void stage; // --kill-on-stall leaves an answer at a stall, and just before the end
      void request('why', { id, kept: true }).then(
        (kept) => (this.#latest = kept),
        () => undefined,
      );
    });
  }

  get why(): Why | null {
    return this.#latest && !isFromBeforeStall(this.#latest, this.#run()) ? this.#latest : null;
  }

  get mayAsk(): boolean {
    const { state, isCopy } = this.#run();
    return isLive(state) && state !== 'disconnected' && !isCopy && !isReport;
  }

  async ask(force: boolean): Promise<void> {
    if (this.isLooking) return;
    [this.isLooking, this.failure] = [true, null];
    try {
      this.#latest = await request('why', { id: this.#run().id, kept: false, force });
    } catch (error) {
      this.failure = messageOf(error);
    }
    this.isLooking = false;
  }
}
