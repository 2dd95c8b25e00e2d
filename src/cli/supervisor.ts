/** Carries out --notify, --on-stall, --on-end and --kill-on-stall for one run. */
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/log/text.ts';
import { isJobRow, type Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { stopOf, type Stop } from '../core/verdict/stopping.ts';
import { formatEvidence, formatGround, formatOutlook } from '../core/words/stopping.ts';
import { Alerts, stallAlertOf, type Alert } from '../outputs/alerts.ts';
import type { Webhook } from '../outputs/webhook.ts';
import { runHook } from './hooks.ts';
import { KillOnStall, type SupervisedRun } from './kill-on-stall.ts';
import type { UnattendedOptions } from './options/unattended.ts';

/** How long --kill-on-stall waits for the --on-stall command, which may need the job alive. */
const ON_STALL_MS = 60_000;
const SPARED = 'It was not stopped, since it went on or ended during the --on-stall command.';

export class Supervisor {
  /** True once --kill-on-stall has decided to stop the run. */
  stoppedTheRun = false;
  readonly #options: UnattendedOptions;
  readonly #webhook: Webhook | null;
  readonly #run: SupervisedRun;
  readonly #warn: (message: string) => void;
  readonly #kill: KillOnStall | null;
  readonly #alerts = new Alerts();
  readonly #runningHooks: Promise<void>[] = [];
  /** Of the present stall. It resolves when the command has ended, or has had its time. */
  #onStall: Promise<unknown> | null = null;
  #examining: Promise<void> | null = null;

  constructor(
    options: UnattendedOptions,
    webhook: Webhook | null,
    run: SupervisedRun,
    warn: (message: string) => void,
  ) {
    this.#options = options;
    this.#webhook = webhook;
    this.#run = run;
    this.#warn = warn;
    this.#kill = options.killOnStall ? new KillOnStall(run, warn) : null;
  }

  update(run: Snapshot): void {
    if (this.#examining || this.stoppedTheRun || !isLive(run.state)) return;
    if (run.state !== 'stalled') this.#onStall = null;
    if (this.#kill && run.rank && run.state === 'cancelling') return this.#begin(this.#followJob());
    const ranks =
      isJobRow(run) && this.#kill && (run.stall ?? run.quiet) ? this.#run.ranks() : [run];
    if (!this.#kill?.isDue(ranks)) return this.#tell(run, ranks);
    // A stall's message waits for the look, which finds its line and may prove it.
    this.#begin(this.#examine(this.#kill));
  }

  #begin(examination: Promise<void>): void {
    this.#examining = examination
      .catch((error: unknown) => this.#warn(messageOf(error)))
      .finally(() => (this.#examining = null));
  }

  /** Resolves once --kill-on-stall has finished stopping the run, if it has begun to. */
  async stopped(): Promise<void> {
    await this.#examining;
  }

  /** Reports the run's end. A run that --kill-on-stall stopped gets no further message. */
  async close(run: Snapshot): Promise<void> {
    await this.#examining;
    this.#alerts.expect(run.id);
    const alert = isLive(run.state) ? null : this.#take(run);
    if (alert && !this.stoppedTheRun) this.#webhook?.send(alert);
    const onEnd = alert && this.#runHook('--on-end', this.#options.onEnd, alert);
    const onStalls = this.stoppedTheRun ? [] : this.#runningHooks;
    await Promise.all([this.#webhook?.close(), onEnd, ...onStalls]);
  }

  #speaksFor(run: Snapshot): boolean {
    return this.#run.speaksFor?.(run) ?? true;
  }

  #take(run: Snapshot): Alert | null {
    return this.#alerts.take(run, performance.now() / 1000);
  }

  #tell(run: Snapshot, ranks: Snapshot[]): void {
    if (run.state === 'stalled' && !this.#speaksFor(run)) return;
    let alert = this.#take(run);
    if (alert?.event === 'stall' && this.#kill) {
      const stop = stopOf(ranks);
      const outlook = formatOutlook(stop, ranks);
      alert = this.#stallAlert(run, stop, outlook);
      this.#warn(`${this.#evidenceOf(run)} ${outlook}`);
    }
    if (alert) this.#webhook?.send(alert);
    if (alert?.event === 'stall') this.#startOnStall(alert);
  }

  async #examine(kill: KillOnStall): Promise<void> {
    // Asked now, since the rank that speaks may have been stopped by the time of this one's stop.
    const spoke = this.#speaksFor(this.#run.snapshot());
    let stop = await kill.examine();
    const speaks = spoke || stop?.ground === 'certain';
    if (stop && speaks && this.#options.onStall) {
      const stalled = this.#run.snapshot();
      const outlook = `${formatGround(stop, this.#run.ranks())} It will be stopped once --on-stall has run, unless it goes on.`;
      this.#startOnStall(this.#stallAlert(stalled, stop, outlook));
      await this.#onStall;
      stop = await kill.judgeAfresh();
      if (this.#run.snapshot().state !== 'stalled') this.#tellSpared(stalled);
    }
    if (stop) await this.#stop(stop, speaks);
  }

  /** A rank in a collective cannot hear the cancel, so its own wrapper must kill it. */
  async #followJob(): Promise<void> {
    if (!(await this.#run.isStoppedWithJob?.())) return;
    this.stoppedTheRun = true;
    await this.#run.stop('Another rank found that their job cannot go on.');
  }

  #tellSpared(stalled: Snapshot): void {
    this.#warn(`${this.#evidenceOf(stalled)} ${SPARED}`);
    const alert = this.#take(stalled);
    if (alert)
      this.#webhook?.send(
        alert.event === 'stall' ? this.#stallAlert(stalled, null, SPARED) : alert,
      );
  }

  async #stop(stop: Stop, speaks: boolean): Promise<void> {
    const run = this.#run.snapshot();
    const ground = formatGround(stop, this.#run.ranks());
    const reason = `${this.#evidenceOf(run)} ${ground}`;
    this.stoppedTheRun = true;
    this.#warn(`${reason} It is being stopped. "warpwatch why ${run.id}" shows more.`);
    if (speaks) this.#webhook?.send(this.#stallAlert(run, stop, `${ground} It is being stopped.`));
    await this.#run.stop(reason);
  }

  #evidenceOf(run: Snapshot): string {
    return formatEvidence(run, this.#kill?.foundAt ?? null);
  }

  #stallAlert(run: Snapshot, stop: Stop | null, outlook: string): Alert {
    return { ...stallAlertOf(run, `${this.#evidenceOf(run)}\n${outlook}`), stop };
  }

  #startOnStall(alert: Alert): void {
    if (this.#onStall || !this.#options.onStall) return;
    const hook = this.#runHook('--on-stall', this.#options.onStall, alert);
    this.#runningHooks.push(hook);
    this.#onStall = Promise.race([hook, sleep(ON_STALL_MS, null, { ref: false })]);
  }

  async #runHook(flag: string, command: string | undefined, alert: Alert): Promise<void> {
    const failure = command && (await runHook(command, alert, this.#run.dir));
    if (failure) this.#warn(`The ${flag} command failed: ${failure}.`);
  }
}
