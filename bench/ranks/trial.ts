/** Runs one job with --kill-on-stall, and holds what every view says against the right answer. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Snapshot } from '../../src/core/snapshot/snapshot.ts';
import { isLive } from '../../src/core/verdict/state.ts';
import type { Why } from '../../src/core/why/model.ts';
import { Monitor } from '../../src/monitor/monitor.ts';
import type { Alert } from '../../src/outputs/alerts.ts';
import { metricsText } from '../../src/outputs/metrics.ts';
import { cliOutput, freshDir, WARPWATCH } from '../harness.ts';
import { namesItsLine } from '../verdicts/job.ts';
import { DEFAULT_SETTINGS, hasEnded, killWhole } from '../verdicts/start.ts';
import type { RankJob } from './jobs.ts';

const POLL_MS = 250;
/** A hang is asked this long after it began, which is before a certain one is stopped. */
const ASK_AFTER_SECONDS = 8;
const LONGEST_SECONDS = { start: 120, certain: 30, uncertain: 150 };

let nextPort = 29_600;

export class RankTrial {
  readonly job: RankJob;
  readonly dir = freshDir();
  readonly faults: string[] = [];
  said = '';
  whySeconds: number | null = null;
  /** From the hang's start to the first stall that the row showed. */
  stallSeconds: number | null = null;
  readonly #monitor = new Monitor({ dir: this.dir, fold: true });
  readonly #alerts: Alert[] = [];

  constructor(job: RankJob) {
    this.job = job;
  }

  async run(): Promise<void> {
    const webhook = createServer((request, response) => {
      void (json(request) as Promise<Alert>)
        .then((alert) => alert.event === 'stall' && this.#alerts.push(alert))
        .catch(() => undefined)
        .finally(() => response.end());
    });
    await once(webhook.listen(0, '127.0.0.1'), 'listening');
    const address = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}/`;
    const exec = [...WARPWATCH, 'exec', '--quiet', '--kill-on-stall', '--notify', address, '--'];
    const child = this.#start(exec, 'output.txt');
    try {
      await (this.job.cause ? this.#followHang(child) : this.#followHealthy(child));
    } finally {
      await this.#stop(child);
      webhook.close();
      await this.#monitor.close();
    }
  }

  #start(exec: string[], outputName: string): ChildProcess {
    const [cwd, port] = [freshDir(), nextPort++];
    const [file = '', ...args] = this.job.command(exec, port);
    const env = {
      ...{ ...process.env, ...DEFAULT_SETTINGS, WARPWATCH_DIR: this.dir },
      ...{ HANG_FILE: join(this.dir, 'hang'), OMP_NUM_THREADS: '1' },
      ...{ MASTER_ADDR: '127.0.0.1', MASTER_PORT: `${port}` },
      ...{ NCCL_SOCKET_IFNAME: 'lo', NCCL_IB_DISABLE: '1' },
      PAUSE: `${exec.length > 0 ? (this.job.pauseSeconds ?? 0) : 0}`,
    };
    const output = openSync(join(this.dir, outputName), 'a');
    const child = spawn(file, args, {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', output, output],
    });
    closeSync(output);
    return child;
  }

  /** Launchers put their ranks in process groups of their own. */
  async #stop(child: ChildProcess): Promise<void> {
    const row = await this.#row();
    if (row && isLive(row.state)) await this.#monitor.forceStop(row.id).catch(() => undefined);
    killWhole(child);
  }

  async #row(): Promise<Snapshot | undefined> {
    await this.#monitor.read();
    return this.#monitor.snapshots().find(({ foldedInto }) => !foldedInto);
  }

  #expect(holds: unknown, fault: string): void {
    if (!holds) this.faults.push(fault);
  }

  #namesItsLine(text: string): boolean {
    const { file = '', name, mark } = this.job;
    return !mark || namesItsLine({ file, name, mark }, text);
  }

  async #followHang(child: ChildProcess): Promise<void> {
    const [hangFile, began] = [join(this.dir, 'hang'), Date.now()];
    while (!existsSync(hangFile)) {
      if (hasEnded(child) || Date.now() - began > 1000 * LONGEST_SECONDS.start)
        return this.#expect(false, 'it never got as far as its hang');
      await sleep(POLL_MS);
    }
    const { stall, rank } = this.job;
    const age = (): number => (Date.now() - statSync(hangFile).mtimeMs) / 1000;
    const follow = async (goesOn: () => boolean): Promise<void> => {
      for (; goesOn(); await sleep(POLL_MS))
        if ((await this.#row())?.stall) this.stallSeconds ??= age();
    };
    await follow(() => age() < ASK_AFTER_SECONDS);
    await this.#checkAnswers();
    if (!stall) return;
    await follow(() => this.#alerts.length === 0 && age() < LONGEST_SECONDS[stall]);
    const [alert] = this.#alerts;
    if (!alert) return this.#expect(false, 'no message came');
    this.stallSeconds ??= age();
    this.#expect(alert.run?.ranks?.straggler?.rank === rank, 'the message names another rank');
    this.#expect(this.#namesItsLine(alert.text), 'the message lacks its line');
    this.#expect(
      !!alert.stop === (stall === 'certain') || alert.stop?.inSeconds,
      `it is not ${stall}`,
    );
  }

  async #checkAnswers(): Promise<void> {
    const { cause, rank } = this.job;
    const row = await this.#row();
    if (!row) return this.#expect(false, 'it has no row');
    const metrics = await metricsText(this.#monitor.present(), 10);
    const began = performance.now();
    const answer = await cliOutput(['why', row.id, '--json'], this.dir).catch(() => '{}');
    const why = JSON.parse(answer) as Partial<Why>;
    // A look inside a rank's own kernel has a target of its own.
    if (!why.places?.some(({ kernels }) => kernels.some(({ groups }) => groups.length > 0)))
      this.whySeconds = (performance.now() - began) / 1000;
    this.said = why.summary ?? '';
    for (const [view, ranks] of Object.entries({ row: row.ranks, why: why.ranks })) {
      const found = `${ranks?.holdup?.cause} of rank ${ranks?.straggler?.rank}`;
      this.#expect(found === `${cause} of rank ${rank}`, `the ${view} has ${found}`);
    }
    const inMetrics = /^warpwatch_run_straggler_rank\{.*\} (\d+)$/m.exec(metrics)?.[1];
    this.#expect(inMetrics === `${rank}`, `the metrics have rank ${inMetrics}`);
    this.#expect(this.#namesItsLine(this.said), 'why lacks its line');
  }

  async #followHealthy(child: ChildProcess): Promise<void> {
    const { rank, pauseSeconds = 0 } = this.job;
    const deadline = Date.now() + 1000 * (LONGEST_SECONDS.start + pauseSeconds);
    let [wasStalled, wasNamed] = [false, false];
    for (; !hasEnded(child) && Date.now() < deadline; await sleep(POLL_MS)) {
      const { state, ranks } = (await this.#row()) ?? {};
      wasStalled ||= state === 'stalled';
      const summary = (ranks?.holdup ?? ranks?.late)?.summary;
      if (!summary || ranks?.straggler?.rank !== rank || !this.#namesItsLine(summary)) continue;
      [wasNamed, this.said] = [true, summary];
    }
    this.#expect(!wasStalled && this.#alerts.length === 0, 'it raised an alarm');
    this.#expect(child.exitCode === 0, `it ended with ${child.exitCode ?? child.signalCode}`);
    this.#expect(rank === undefined || wasNamed, `rank ${rank} was never named, with its line`);
    const alone = this.#start([], 'alone.txt');
    await Promise.race([
      once(alone, 'exit'),
      sleep(1000 * LONGEST_SECONDS.start, null, { ref: false }),
    ]);
    killWhole(alone);
    const [watched, plain] = ['output.txt', 'alone.txt'].map((name) =>
      (readFileSync(join(this.dir, name), 'utf8').match(/RESULT .*/g) ?? []).sort().join(),
    );
    this.#expect(watched && watched === plain, 'its results differ from those of a plain run');
  }
}
