/** Looks after one run while nobody else does. */
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/log/text.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import type { Why } from '../core/why/model.ts';
import { Alerts, stallAlertOf, type Alert } from '../outputs/alerts.ts';
import type { Webhook } from '../outputs/webhook.ts';
import type { NightOptions } from './night-options.ts';

/** The stop waits this long for the user's own command, which may want the job alive. */
const ON_STALL_MS = 60_000;

export interface Ward {
  dir: string | null;
  snapshot(): Snapshot;
  why(): Promise<Why | null>;
  /** Asks it to stop, and then makes it. */
  stop(reason: string): Promise<void>;
}

export class NightWatch {
  /** It has stopped the run, or is about to. */
  hasStopped = false;
  readonly #options: NightOptions;
  readonly #webhook: Webhook | null;
  readonly #ward: Ward;
  readonly #warn: (message: string) => void;
  readonly #alerts = new Alerts();
  readonly #commands: Promise<void>[] = [];
  #stopping: Promise<void> | null = null;

  constructor(
    options: NightOptions,
    webhook: Webhook | null,
    ward: Ward,
    warn: (message: string) => void,
  ) {
    this.#options = options;
    this.#webhook = webhook;
    this.#ward = ward;
    this.#warn = warn;
  }

  take(run: Snapshot): void {
    if (this.#stopping || !isLive(run.state)) return;
    if (this.#options.killOnStall && run.state === 'stalled') {
      this.#stopping = this.#stop(run).finally(() => this.hasStopped || (this.#stopping = null));
      return;
    }
    const alert = this.#alerts.take(run, performance.now() / 1000);
    if (alert) this.#webhook?.send(alert);
    if (alert?.event === 'stall')
      this.#commands.push(this.#runCommand('--on-stall', this.#options.onStall, alert));
  }

  /** Resolves once a stop that is under way is over. */
  async stopped(): Promise<void> {
    await this.#stopping;
  }

  /** With the run's last state. A run that we stopped has had its one message. */
  async close(run: Snapshot): Promise<void> {
    await this.#stopping;
    this.#alerts.expect(run.id);
    const alert = isLive(run.state) ? null : this.#alerts.take(run, performance.now() / 1000);
    if (alert && !this.hasStopped) this.#webhook?.send(alert);
    const onEnd = alert && this.#runCommand('--on-end', this.#options.onEnd, alert);
    await Promise.all([this.#webhook?.close(), onEnd, ...this.#commands]);
  }

  async #stop(stalled: Snapshot): Promise<void> {
    const why = await this.#ward.why().catch((error: unknown) => void this.#warn(messageOf(error)));
    // It may have come back to life while we looked.
    const now = this.#ward.snapshot();
    if (!isLive(now.state) || now.done !== stalled.done) return;
    this.hasStopped = true;
    const alert = stallAlertOf(stalled);
    const [still = '', ...facts] = alert.text.split('\n');
    const reason = [still, why?.summary].filter(Boolean).join(' ');
    alert.text = [reason, 'It is being stopped.', ...facts].join('\n');
    this.#warn(`${reason} It is being stopped. "warpwatch why ${stalled.id}" shows more.`);
    this.#webhook?.send(alert);
    const command = this.#runCommand('--on-stall', this.#options.onStall, alert);
    await Promise.race([command, sleep(ON_STALL_MS, null, { ref: false })]);
    await this.#ward.stop(reason).catch((error: unknown) => this.#warn(messageOf(error)));
  }

  /** Names reach it as variables, never as a part of its text. */
  async #runCommand(
    flag: string,
    command: string | undefined,
    { title, text, run }: Alert,
  ): Promise<void> {
    if (!command || !run) return;
    const env = {
      ...process.env,
      WARPWATCH_DIR: this.#ward.dir ?? undefined,
      WARPWATCH_RUN_ID: run.id,
      WARPWATCH_RUN_NAME: run.name,
      WARPWATCH_RUN_STATE: run.state,
      WARPWATCH_STALL_CAUSE: run.stall?.cause ?? '',
      WARPWATCH_MESSAGE: `${title}\n${text}`,
    };
    const failure = await new Promise<string | null>((resolve) => {
      spawn(command, { shell: true, env, stdio: ['ignore', 2, 2] })
        .on('error', ({ message }) => resolve(message))
        .on('exit', (code, signal) => resolve(code === 0 ? null : (signal ?? `exit code ${code}`)));
    });
    if (failure) this.#warn(`The ${flag} command failed: ${failure}.`);
  }
}
