import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandSpec, type CommandSpec } from '../core/exec/spec.ts';
import type { Machine } from '../core/gpus.ts';
import type { Detail, Span } from '../core/history.ts';
import type { Problem, RunsUpdate } from '../core/runs-update.ts';
import type { Sensors } from '../core/sensors.ts';
import { newestFirst, type Snapshot } from '../core/snapshot.ts';
import { plainText } from '../core/text.ts';
import { workloadSpec, type WorkloadSpec } from '../core/workloads.ts';
import { readOutput, startDetached } from './exec/detached.ts';
import { exportLog, type ExportFormat } from './export.ts';
import type { FollowedRun } from './followed-run.ts';
import { Histories } from './histories.ts';
import { copyLogIn, deleteRun, expiredRuns } from './housekeeping.ts';
import { Launcher, newRunId } from './launcher.ts';
import { readPicture } from './picture.ts';
import { resolveRunDir } from './run-files.ts';
import { RunFolder } from './run-folder.ts';
import { askRunner, spawnNode, type Spawn } from './runner-process.ts';
import { followSensors, readSensors } from './sensor-feed.ts';
import { killWriter, requestCancel } from './stopping.ts';
import { UserError } from './user-error.ts';

export interface MonitorOptions {
  /** Default: WARPWATCH_DIR, else the user's state folder. */
  dir?: string;
  /** Follows only the runs whose id passes. */
  only?: (id: string) => boolean;
  spawn?: Spawn;
}

/** Changes that come closer together than this travel in one update. */
const UPDATE_GAP_MS = 8;
const SHUTDOWN_GRACE_MS = 1000;

/** Finds, follows, starts and stops runs. It knows nothing of any view. */
export class Monitor extends EventEmitter<{ update: [RunsUpdate] }> {
  readonly dir: string;
  readonly #folder: RunFolder;
  readonly #launcher: Launcher;
  readonly #spawn: Spawn;
  readonly #histories = new Histories();
  readonly #changed = new Set<FollowedRun>();
  readonly #removed = new Set<string>();
  readonly #unreadable = new Set<FollowedRun>();
  #updatedAt = -Infinity;
  #updateTimer: NodeJS.Timeout | null = null;
  #machine: Promise<Machine> | null = null;

  constructor({ dir, only = () => true, spawn = spawnNode }: MonitorOptions = {}) {
    super();
    this.dir = resolveRunDir(dir);
    this.#spawn = spawn;
    const listener = {
      changed: (run: FollowedRun): void => {
        this.#changed.add(run);
        if (run.problem) this.#unreadable.add(run);
        this.#scheduleUpdate();
      },
      removed: (id: string): void => {
        this.#removed.add(id);
        this.#scheduleUpdate();
      },
      troubled: (): void => this.#scheduleUpdate(),
    };
    this.#folder = new RunFolder(this.dir, listener, only);
    this.#launcher = new Launcher(this.#folder, spawn);
  }

  /** Reads every log once. */
  read(): Promise<void> {
    return this.#folder.sweep();
  }

  /** Reads every log, then emits an `update` on each change until `close`. */
  follow(): Promise<void> {
    return this.#folder.follow();
  }

  /** Newest first. */
  snapshots(): Snapshot[] {
    return this.#snapshotsOf(this.#folder.runs.values()).sort(newestFirst);
  }

  snapshot(id: string): Snapshot {
    return this.#run(id).snapshot();
  }

  /** Where many runs are live, these are read more often than the rest. */
  focus(ids: string[]): void {
    this.#folder.focused = new Set(ids);
  }

  /** A run's course over `zoom`, or over all of it, with another's laid over it. */
  async detail(
    id: string,
    zoom: Span | null = null,
    otherId: string | null = null,
  ): Promise<Detail> {
    const other = this.#folder.runs.get(otherId ?? '');
    const history = await this.#histories.of(this.#run(id).files.log);
    return history.detail(zoom, other ? await this.#histories.of(other.files.log) : null);
  }

  export(id: string, format: ExportFormat): AsyncIterable<string> {
    return exportLog(this.#run(id).files.log, format);
  }

  /** Adds a copy of a log from elsewhere, and returns its id. */
  async open(path: string): Promise<string> {
    const id = await copyLogIn(path, this.dir);
    await this.#folder.add(id).refresh();
    return id;
  }

  /** Refuses a run that is live. */
  async delete(id: string): Promise<void> {
    await deleteRun(this.#run(id));
    this.#folder.remove(id);
  }

  /** Deletes the user's ended runs that are older than `days`, and returns how many. */
  async prune(days: number): Promise<number> {
    const expired = await expiredRuns(this.#folder.runs.values(), days);
    for (const { id } of expired) await this.delete(id);
    return expired.length;
  }

  /** The PNG that a run left as its result, if any. */
  picture(id: string): Promise<Uint8Array | null> {
    return readPicture(this.#run(id).files.picture);
  }

  /** Files that look like logs and cannot be shown. */
  problems(): Problem[] {
    const problems: Problem[] = [];
    if (this.#folder.problem) problems.push({ path: this.dir, message: this.#folder.problem });
    for (const run of this.#unreadable) {
      if (!run.problem || !this.#isPresent(run)) this.#unreadable.delete(run);
      else problems.push({ path: plainText(run.files.log, 500), message: run.problem });
    }
    return problems;
  }

  /** This machine's processors. A child asks the driver, which can hang or crash. */
  machine(): Promise<Machine> {
    return (this.#machine ??= askRunner(this.#spawn, 'machine', null).catch((error: unknown) => {
      this.#machine = null;
      throw error;
    }));
  }

  /** Each GPU's figures now. None where there is no NVML. */
  sensors(): Promise<Sensors[]> {
    return readSensors(this.#spawn);
  }

  /** The same, each second. Returns what stops it. */
  followSensors(listener: (cards: Sensors[]) => void): () => void {
    return followSensors(this.#spawn, listener);
  }

  /** Starts a built-in workload, and returns its run's id. */
  async launch(spec: WorkloadSpec, id = newRunId()): Promise<string> {
    await this.#launcher.launch(workloadSpec.parse(spec), id);
    return id;
  }

  /** Starts a command under `exec`, and returns its run's id. It outlives this monitor. */
  async exec(spec: CommandSpec): Promise<string> {
    const id = newRunId();
    await startDetached(commandSpec.parse(spec), this.dir, id);
    await this.#folder.add(id).refresh();
    return id;
  }

  /** The end of what a command that `exec` started has printed. */
  output(id: string): Promise<string | null> {
    return readOutput(this.#run(id).files.output);
  }

  /** The runs that end when this monitor closes. */
  launchedIds(): string[] {
    return [...this.#launcher.children.keys()].filter((id) => !this.#run(id).settled);
  }

  /** Asks a run to stop. One that has ended is left alone. */
  async cancel(id: string): Promise<void> {
    const run = this.#run(id);
    if (!run.settled) await requestCancel(run);
  }

  /** Kills a run's process, which is the only way to stop a kernel that ignores a cancel. */
  async forceStop(id: string): Promise<void> {
    const run = this.#run(id);
    if (run.settled) return;
    const child = this.#launcher.children.get(id);
    if (!child) return killWriter(run);
    await requestCancel(run, { force: true }).catch(() => undefined);
    child.kill();
    await child.gone;
  }

  /** Stops following, and ends the workloads that this monitor started: politely, then not. */
  async close(): Promise<void> {
    const stop = async (id: string, gone: Promise<void>): Promise<void> => {
      await this.cancel(id).catch(() => undefined);
      await Promise.race([gone, sleep(SHUTDOWN_GRACE_MS, null, { ref: false })]);
      if (this.#launcher.children.has(id)) await this.forceStop(id);
      await gone;
    };
    await Promise.all([...this.#launcher.children].map(([id, { gone }]) => stop(id, gone)));
    await this.#folder.close();
    if (this.#updateTimer) this.#emitUpdate();
  }

  #run(id: string): FollowedRun {
    const run = this.#folder.runs.get(id);
    if (run) return run;
    throw new UserError(`There is no run ${id} in ${this.dir}. "warpwatch list" shows the ids.`);
  }

  #isPresent(run: FollowedRun): boolean {
    return this.#folder.runs.get(run.id) === run;
  }

  #snapshotsOf(runs: Iterable<FollowedRun>): Snapshot[] {
    return [...runs]
      .filter((run) => run.hasBeenRead && !run.problem && this.#isPresent(run))
      .map((run) => run.snapshot());
  }

  #scheduleUpdate(): void {
    const wait = this.#updatedAt + UPDATE_GAP_MS - performance.now();
    this.#updateTimer ??= setTimeout(() => this.#emitUpdate(), Math.max(0, wait));
  }

  #emitUpdate(): void {
    clearTimeout(this.#updateTimer ?? undefined);
    this.#updateTimer = null;
    this.#updatedAt = performance.now();
    if (this.listenerCount('update') > 0) {
      const hidden = [...this.#changed].filter((run) => run.problem).map((run) => run.id);
      this.emit('update', {
        runs: this.#snapshotsOf(this.#changed),
        removed: [...this.#removed, ...hidden],
        problems: this.problems(),
      });
    }
    this.#changed.clear();
    this.#removed.clear();
  }
}
