import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandSpec, type CommandSpec } from '../core/contracts/command-spec.ts';
import type { HostStatus, PlacesSpec } from '../core/contracts/hosts.ts';
import type { Problem, RunsUpdate } from '../core/contracts/runs-update.ts';
import { workloadSpec, type WorkloadSpec } from '../core/contracts/workloads.ts';
import type { Machine } from '../core/gpu/gpus.ts';
import type { Sensors } from '../core/gpu/sensors.ts';
import { plainText } from '../core/log/text.ts';
import type { Detail, Span } from '../core/run/history.ts';
import { Folding, withRanksFolded } from '../core/snapshot/folding.ts';
import { isLive, newestFirst, type Snapshot } from '../core/snapshot/snapshot.ts';
import { followSensors, readSensors } from '../probes/sensors.ts';
import { resolveRunDir } from '../system/run-files.ts';
import { askRunner, spawnNode, type Spawn } from '../system/runner-process.ts';
import { UserError } from '../system/user-error.ts';
import { readOutput, startDetached } from './control/detached-command.ts';
import { copyLogIn, deleteRun, expiredRuns } from './control/housekeeping.ts';
import { killWriter, requestCancel } from './control/stopping.ts';
import { Launcher, newRunId } from './control/workloads.ts';
import { exportLog, type ExportFormat } from './follow/export.ts';
import type { FollowedRun } from './follow/followed-run.ts';
import { Histories } from './follow/histories.ts';
import { readPicture } from './follow/picture.ts';
import { Places } from './places/places.ts';

export interface MonitorOptions extends Partial<PlacesSpec> {
  /** Default: WARPWATCH_DIR, else the user's state folder. */
  dir?: string;
  /** Follows only the runs whose id, without its `@place`, passes. */
  only?: (id: string) => boolean;
  /** Adds a row for each job of several ranks. */
  fold?: boolean;
  /** Also asks hosts for their GPUs' figures. */
  hostSensors?: boolean;
  spawn?: Spawn;
}

/** Changes that come close together travel in one update. */
const [SHORTEST_UPDATE_GAP_MS, LONGEST_UPDATE_GAP_MS] = [8, 1000];
/** Folding thousands of ranks is slow, and must leave time for reading them. */
const REST_AFTER_FOLDING = 9;
const SHUTDOWN_GRACE_MS = 1000;

/** Finds, follows, starts and stops runs. It knows nothing of any view. */
export class Monitor extends EventEmitter<{ update: [RunsUpdate] }> {
  readonly dir: string;
  readonly #places: Places;
  readonly #folding: Folding | null;
  readonly #launcher: Launcher;
  readonly #spawn: Spawn;
  readonly #histories = new Histories();
  readonly #changed = new Set<FollowedRun>();
  readonly #removed = new Set<string>();
  readonly #unreadable = new Set<FollowedRun>();
  #nextUpdateAt = -Infinity;
  #updateTimer: NodeJS.Timeout | null = null;
  #machine: Promise<Machine> | null = null;

  constructor(options: MonitorOptions = {}) {
    super();
    const { dir, folders = [], hosts = [], only = () => true, spawn = spawnNode } = options;
    this.dir = resolveRunDir(dir);
    this.#spawn = spawn;
    this.#folding = options.fold ? new Folding() : null;
    const listener = {
      wants: only,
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
    this.#places = new Places(this.dir, listener, options.hostSensors ?? false);
    this.#places.set({ folders, hosts });
    this.#launcher = new Launcher(this.#places.own, spawn);
  }

  /** Reads every log once. */
  async read(): Promise<void> {
    await this.#places.read();
    if (this.#updateTimer) this.#emitUpdate();
  }

  /** Reads the logs in its own folder, then emits an `update` on each change until `close`. */
  follow(): Promise<void> {
    return this.#places.follow();
  }

  /** Changes the folders and hosts that are watched beside its own folder. */
  watchAlso(places: PlacesSpec): void {
    this.#places.set(places);
    this.#scheduleUpdate();
  }

  /** Tries a host again at once. After a refused key, nothing else does. */
  reconnect(name: string): void {
    this.#places.reconnect(name);
  }

  /** Newest first. */
  snapshots(): Snapshot[] {
    const plain = this.#snapshotsOf(this.#places.runs());
    return (this.#folding ? withRanksFolded(plain) : plain).sort(newestFirst);
  }

  /** All that there is now, as an update. */
  present(): RunsUpdate {
    return { runs: this.snapshots(), removed: [], problems: this.problems(), hosts: this.hosts() };
  }

  snapshot(id: string): Snapshot {
    const row = this.#places.find(id) ? null : this.#jobs().find((run) => run.id === id);
    return row ?? this.#run(id).snapshot();
  }

  has(id: string): boolean {
    return this.#runsOf(id).length > 0;
  }

  hosts(): HostStatus[] {
    return this.#places.hosts();
  }

  /** Where many runs are live, these are read more often than the rest. */
  focus(ids: string[]): void {
    this.#places.focus(new Set(ids));
  }

  /** A run's course over `zoom`, or over all of it, with another's laid over it. */
  async detail(
    id: string,
    zoom: Span | null = null,
    otherId: string | null = null,
  ): Promise<Detail> {
    const other = this.#places.find(otherId ?? '');
    const history = await this.#histories.of(this.#run(id).files.log);
    return history.detail(zoom, other ? await this.#histories.of(other.files.log) : null);
  }

  export(id: string, format: ExportFormat): AsyncIterable<string> {
    return exportLog(this.#run(id).files.log, format);
  }

  /** Adds a copy of a log from elsewhere, and returns its id. */
  async open(path: string): Promise<string> {
    const id = await copyLogIn(path, this.dir);
    await this.#places.own.add(id).refresh();
    return id;
  }

  /** Refuses a run that is live. */
  async delete(id: string): Promise<void> {
    if (isLive(this.snapshot(id).state) && !this.#places.find(id)) {
      throw new UserError('Some of its ranks have not ended, so none was deleted. Stop it first.');
    }
    for (const run of this.#runsOf(id)) {
      await deleteRun(run);
      this.#places.remove(run.id);
    }
  }

  /** Deletes the user's ended runs that are older than `days`, and returns how many. */
  async prune(days: number): Promise<number> {
    const expired = await expiredRuns(this.#places.own.runs.values(), days);
    await tryEach(expired, ({ id }) => this.delete(id));
    return expired.length;
  }

  /** The PNG that a run left as its result, if any. */
  picture(id: string): Promise<Uint8Array | null> {
    const { mirror, files } = this.#run(id);
    return mirror ? mirror.picture() : readPicture(files.picture);
  }

  /** Files that look like logs and cannot be shown. */
  problems(): Problem[] {
    const problems = this.#places.problems();
    for (const run of this.#unreadable) {
      if (!run.problem || !this.#isPresent(run)) this.#unreadable.delete(run);
      else
        problems.push({
          path: plainText(run.mirror ? run.id : run.files.log, 500),
          message: run.problem,
        });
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
    await this.#places.own.add(id).refresh();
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

  /** Asks a run, or all of a job's ranks, to stop. One that has ended is left alone. */
  async cancel(id: string): Promise<void> {
    const found = this.#runsOf(id);
    const runs = found.length > 0 ? found : [this.#run(id)];
    await tryEach(
      runs.filter(({ settled }) => !settled),
      requestCancel,
    );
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
    await this.#places.close();
    if (this.#updateTimer) this.#emitUpdate();
  }

  #run(id: string): FollowedRun {
    const run = this.#places.find(id);
    if (run) return run;
    if (this.has(id))
      throw new UserError(
        `${id} stands for several ranks. Name one of them: "warpwatch list --ranks" shows their ids.`,
      );
    throw new UserError(`There is no run ${id} in ${this.dir}. "warpwatch list" shows the ids.`);
  }

  /** The run itself, or the ranks that are folded into it. */
  #runsOf(id: string): FollowedRun[] {
    const run = this.#places.find(id);
    if (run) return [run];
    const ranks = this.#jobs().filter(({ foldedInto }) => foldedInto === id);
    return ranks.flatMap((rank) => this.#places.find(rank.id) ?? []);
  }

  /** The ranks and their rows, without the cost of all the other runs. */
  #jobs(): Snapshot[] {
    const ranks = this.#folding
      ? [...this.#places.runs()].filter((run) => run.tracker.start?.env)
      : [];
    return withRanksFolded(this.#snapshotsOf(ranks));
  }

  #isPresent(run: FollowedRun): boolean {
    return this.#places.find(run.id) === run;
  }

  #snapshotsOf(runs: Iterable<FollowedRun>): Snapshot[] {
    return [...runs]
      .filter((run) => run.hasBeenRead && !run.inDoubt && !run.problem && this.#isPresent(run))
      .map((run) => run.snapshot());
  }

  #scheduleUpdate(): void {
    const wait = this.#nextUpdateAt - performance.now();
    this.#updateTimer ??= setTimeout(() => this.#emitUpdate(), Math.max(0, wait));
  }

  #emitUpdate(): void {
    clearTimeout(this.#updateTimer ?? undefined);
    this.#updateTimer = null;
    const isHeard = this.listenerCount('update') > 0;
    // The folding must learn of every rank, also before anyone listens.
    const changed = [...this.#changed].filter(
      (run) => isHeard || (this.#folding && run.tracker.start?.env),
    );
    const hidden = changed.filter((run) => run.problem).map((run) => run.id);
    const change = { runs: this.#snapshotsOf(changed), removed: [...this.#removed, ...hidden] };
    const began = performance.now();
    const shown = this.#folding?.apply(change) ?? change;
    const rest = Math.min(LONGEST_UPDATE_GAP_MS, REST_AFTER_FOLDING * (performance.now() - began));
    this.#nextUpdateAt = began + Math.max(SHORTEST_UPDATE_GAP_MS, rest);
    this.#changed.clear();
    this.#removed.clear();
    if (isHeard) this.emit('update', { ...shown, problems: this.problems(), hosts: this.hosts() });
  }
}

/** One that fails does not keep the rest from their turn. The first failure is thrown at the end. */
async function tryEach<T>(items: T[], action: (item: T) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  for (const item of items) await action(item).catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
