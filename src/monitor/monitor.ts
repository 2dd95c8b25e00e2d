import { EventEmitter } from 'node:events';
import type { OutputPiece } from '../core/contracts/app-contract.ts';
import { commandSpec, type CommandSpec } from '../core/contracts/command-spec.ts';
import type { HostStatus, PlacesSpec } from '../core/contracts/hosts.ts';
import type { Problem, RunsUpdate } from '../core/contracts/runs-update.ts';
import { workloadSpec, type WorkloadSpec } from '../core/contracts/workloads.ts';
import type { Machine } from '../core/gpu/gpus.ts';
import type { Sensors } from '../core/gpu/sensors.ts';
import { chartedAmong, jobDetail } from '../core/run/job-course.ts';
import type { Detail, Span } from '../core/snapshot/detail.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { isLive } from '../core/verdict/state.ts';
import { isFromBeforeStall } from '../core/why/age.ts';
import type { Why } from '../core/why/model.ts';
import { followSensors, readSensors } from '../probes/sensors.ts';
import { newRunId } from '../system/new-run.ts';
import { resolveRunDir } from '../system/run-files.ts';
import { askRunner, spawnNode, type Spawn } from '../system/runner-process.ts';
import { askWhy, type WhyOptions } from './control/asking.ts';
import { startDetached, typeInto } from './control/detached-command.ts';
import { deleteRuns } from './control/housekeeping.ts';
import { copyIn } from './control/opening.ts';
import { expiredRuns } from './control/retention.ts';
import { JobCancels } from './control/job-cancels.ts';
import { cancelRuns, killAfterGrace, killWriter } from './control/stopping.ts';
import { tryEach } from './control/try-each.ts';
import { Workloads } from './control/workloads.ts';
import { blockingDisk } from '../follow/blocking-disk.ts';
import { exportLog, type ExportFormat } from '../follow/export.ts';
import type { FollowedRun } from '../follow/followed-run.ts';
import { Histories } from '../follow/histories.ts';
import {
  keptOutput,
  lastOutput,
  maskedOutputFrom,
  outputFrom,
  plainOutput,
} from '../follow/output.ts';
import { Places } from './places/places.ts';
import { makeReport } from './report/report.ts';
import { RunIndex } from './run-index.ts';
import { StoredRowIds } from './stored-row-ids.ts';
import { UpdateTimer } from './update-timer.ts';

const MAX_PICTURE_BYTES = 16 << 20;

export interface MonitorOptions extends Partial<PlacesSpec> {
  /** Default: WARPWATCH_DIR, else the user's state folder. */
  dir?: string;
  /** Follows only the runs whose id, without its `@place`, passes. */
  only?: (id: string) => boolean;
  /** Adds a row for each job of several ranks. */
  fold?: boolean;
  /** Also asks hosts for their GPUs' figures. */
  hostSensors?: boolean;
  /** Shows a host's runs as they last were, if it cannot be reached at the start. */
  lastKnown?: boolean;
  /** Holds up the event loop while it reads its own folder, which is quicker for one `read`. */
  blocking?: boolean;
  spawn?: Spawn;
}

/** The API for finding, following, starting and stopping runs. The work is done by its parts. */
export class Monitor extends EventEmitter<{ update: [RunsUpdate] }> {
  readonly dir: string;
  readonly #spawn: Spawn;
  readonly #places: Places;
  readonly #index: RunIndex;
  readonly #rowIds: StoredRowIds | null;
  readonly #jobCancels: JobCancels;
  readonly #workloads: Workloads;
  readonly #histories = new Histories();
  #machine: Promise<Machine> | null = null;
  #reads = 0;
  readonly #updates = new UpdateTimer(
    // A job is named when it is first folded, which is best done with all of its ranks in hand.
    () => this.#reads === 0 && this.#index.fold(),
    () => this.#emitUpdate(),
  );

  constructor(options: MonitorOptions = {}) {
    super();
    const { dir, folders = [], hosts = [], only = () => true, spawn = spawnNode } = options;
    this.dir = resolveRunDir(dir);
    this.#spawn = spawn;
    const listener = {
      wants: only,
      changed: (run: FollowedRun): void => (this.#index.changed(run), this.#updates.schedule()),
      removed: (id: string): void => (this.#index.removed(id), this.#updates.schedule()),
      troubled: (): void => this.#updates.schedule(),
    };
    const { hostSensors: sensors = false, lastKnown = false } = options;
    this.#places = new Places(
      this.dir,
      listener,
      { sensors, lastKnown },
      options.blocking ? blockingDisk : undefined,
    );
    this.#rowIds = options.fold ? new StoredRowIds(this.dir) : null;
    this.#index = new RunIndex(this.#places, this.#rowIds);
    this.#jobCancels = new JobCancels(this.#index);
    this.#workloads = new Workloads(this.#places.own, spawn);
    this.#places.set({ folders, hosts });
  }

  /** Reads every log once. */
  async read(): Promise<void> {
    this.#reads++;
    await this.#places.read().finally(() => this.#reads--);
    await this.#index.readEarlierRuns();
    this.#updates.flush();
  }

  /** Reads the logs in its own folder, then emits an `update` on each change until `close`. */
  follow(): Promise<void> {
    return this.#places.follow();
  }

  /**
   * Changes the folders and hosts that are watched beside its own folder. The copies of a dropped
   * host's logs stay in the cache, unless it is `forgottenHost`.
   */
  watchAlso(places: PlacesSpec, forgottenHost: string | null = null): void {
    this.#places.set(places, forgottenHost);
    this.#updates.schedule();
  }

  /** Tries a host again at once. After a refused key, nothing else does. */
  reconnect(name: string): void {
    this.#places.reconnect(name);
  }

  /** Newest first. */
  snapshots(): Snapshot[] {
    return this.#index.snapshots();
  }

  /** All that there is now, as an update. */
  present(): RunsUpdate {
    return { runs: this.snapshots(), removed: [], problems: this.problems(), hosts: this.hosts() };
  }

  snapshot(id: string): Snapshot {
    return this.#index.snapshot(id);
  }

  /** The ranks of a job's row. Any other run is its own only rank. */
  ranksOf(id: string): Snapshot[] {
    return this.#index.job(id)?.ranks ?? [this.snapshot(id)];
  }

  has(id: string): boolean {
    return this.#index.runsOf(id).length > 0;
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
    const ranks = this.#rankLogs(id);
    if (ranks) {
      const read = await Promise.all(chartedAmong(ranks).map((run) => this.#histories.of(run)));
      return jobDetail(read, ranks.length, zoom);
    }
    const other = this.#places.find(otherId ?? '');
    const history = await this.#histories.of(this.#index.run(id));
    return history.detail(zoom, other ? await this.#histories.of(other) : null);
  }

  export(id: string, format: ExportFormat): AsyncIterable<string> {
    return exportLog(this.#index.run(id), format);
  }

  /** One HTML file that shows the run, with those inside it. A stalled run is asked `why` first. */
  async report(id: string): Promise<string> {
    await this.#reachAll(id);
    const why = await this.bestWhy(id);
    return makeReport(this.snapshot(id), {
      runs: this.snapshots(),
      ranks: this.#rankLogs(id),
      logOf: (one) => this.#places.find(one),
      whyOf: async (one) => (one === id ? why : this.why(one, { kept: true })),
      pictureOf: (one) => this.picture(one),
    });
  }

  /** Adds a copy of a log or a report from elsewhere, and returns its id. */
  async open(path: string): Promise<string> {
    const ids = await copyIn(path, this.dir);
    await Promise.all(ids.map((id) => this.#places.own.add(id).refresh()));
    return ids[0] ?? '';
  }

  /** Refuses a run that is live. */
  async delete(id: string): Promise<void> {
    await deleteRuns(await this.#reachAll(id), (one) => this.#places.remove(one));
  }

  /** Deletes the user's runs that are older than `days`, and returns how many. Lost ones get notice first. */
  async prune(days: number, options: { lostAtOnce?: boolean } = {}): Promise<number> {
    const expired = await expiredRuns(this.#places.own, days, options);
    await tryEach(expired, ({ id }) => this.delete(id));
    return expired.length;
  }

  /** The PNG that a run left as its result, if any. */
  async picture(id: string): Promise<Uint8Array | null> {
    const run = await this.#reach(id);
    // A program leaves it under the run's id, which is all that it knows.
    const files = run.sideFilesOf(run.fileName);
    const png = await files.slice('.png', 0, MAX_PICTURE_BYTES).catch(() => null);
    return png?.size && png.size === png.bytes.length ? png.bytes : null;
  }

  /** Files that look like logs and cannot be shown. */
  problems(): Problem[] {
    return [...this.#places.problems(), ...this.#index.problems()];
  }

  /** This machine's processors. A child asks the driver, which can hang or crash. */
  machine(): Promise<Machine> {
    return (this.#machine ??= askRunner(this.#spawn, 'machine', null).catch((error: unknown) => {
      this.#machine = null; // only an answer is kept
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
    await this.#workloads.start(workloadSpec.parse(spec), id);
    return id;
  }

  /** Starts a command under `exec`, and returns its run's id. It outlives this monitor. */
  async exec(spec: CommandSpec): Promise<string> {
    const id = newRunId();
    await startDetached(commandSpec.parse(spec), this.dir, id);
    await this.#places.own.add(id).refresh();
    return id;
  }

  /** The end of what a command has printed, where `exec` could keep it. */
  async output(id: string): Promise<string | null> {
    return lastOutput((await this.#reach(id)).sideFiles);
  }

  /** A piece of what it has printed, from a byte on, as its terminal got it. */
  async outputFrom(
    id: string,
    from: number,
    { alwaysMasked = false } = {},
  ): Promise<OutputPiece | null> {
    const run = await this.#reach(id);
    if (run.tracker.start?.columns === null) return keptOutput(run.sideFiles);
    // While it lives, the window is its only terminal, and the user may need a link that it prints.
    const isRaw = !alwaysMasked && isLive(run.snapshot().state);
    return (isRaw ? outputFrom : maskedOutputFrom)(run.sideFiles, from);
  }

  /** All that is kept of it, as plain text. */
  async *plainOutput(id: string): AsyncIterable<string> {
    const { sideFiles, tracker } = await this.#reach(id);
    yield* plainOutput(sideFiles, tracker.start?.columns ?? null);
  }

  /** Types into the terminal of a live command that `exec` of this class started, if it is one. */
  async type(id: string, keys: string): Promise<boolean> {
    const { place, files, names, isCopy } = this.#index.run(id);
    return place === null && names.areOurs && !isCopy && typeInto(files.keys, keys);
  }

  /** Where a live run or job is. For one that has ended, the last answer, or null. */
  async why(id: string, options: WhyOptions = {}): Promise<Why | null> {
    return askWhy(await this.#reachAll(id), () => this.snapshot(id), options);
  }

  /** @internal A new answer from a stalled run that gives one, and else the last, unless it is outdated. */
  async bestWhy(id: string): Promise<Why | null> {
    const fresh = this.snapshot(id).stall && (await this.why(id).catch(() => null));
    const why = fresh ?? (await this.why(id, { kept: true }));
    return why && !isFromBeforeStall(why, this.snapshot(id)) ? why : null;
  }

  /** The runs that end when this monitor closes. */
  launchedIds(): string[] {
    return this.#workloads.liveIds();
  }

  /** Asks a run, or all of a job's ranks, to stop. One that has ended is left alone. */
  async cancel(id: string): Promise<void> {
    const runs = await this.#reachAll(id);
    const job = this.#index.job(id);
    await (job ? this.#jobCancels.cancel(job) : cancelRuns(runs));
  }

  /** @internal As `cancel`, and each rank's `exec --kill-on-stall` kills what does not stop. */
  async cancelAsStalled(id: string): Promise<void> {
    await cancelRuns(await this.#reachAll(id), 'stalled');
  }

  /** Kills a run's process, or each of a job's, which is the only way to stop a kernel that ignores a cancel. */
  async forceStop(id: string): Promise<void> {
    await tryEach(await this.#reachAll(id), async (run) => {
      if (!run.settled && !(await this.#workloads.kill(run.id))) await killWriter(run);
    });
  }

  /** Asks a run or a job to stop, and kills what is left after a while. It must be being followed. */
  async stop(id: string): Promise<void> {
    const runs = await this.#reachAll(id);
    await this.cancel(id);
    await killAfterGrace(runs);
  }

  /** Stops following, and ends the workloads that this monitor started: politely, then not. */
  async close(): Promise<void> {
    await this.#workloads.close();
    await this.#places.close();
    this.#updates.flush();
    this.#updates.scheduleAt(Infinity);
    await this.#rowIds?.save();
  }

  /** In the order of their ranks. Null unless `id` is a job's row. */
  #rankLogs(id: string): FollowedRun[] | null {
    const members = this.#index.job(id)?.members.toSorted((a, b) => a.index - b.index);
    return members ? this.#index.runsAmong(members) : null;
  }

  /** Throws unless there is such a run, and its folder answers. */
  async #reach(id: string): Promise<FollowedRun> {
    const run = this.#index.run(id);
    await run.confirmReachable();
    return run;
  }

  /** The same for a run or a job, whose ranks are all in one place. */
  async #reachAll(id: string): Promise<FollowedRun[]> {
    const runs = this.#index.runsOf(id);
    await this.#reach(runs[0]?.id ?? id);
    return runs;
  }

  #emitUpdate(): void {
    this.#jobCancels.catchUp();
    this.#updates.scheduleAt(this.#index.dueAt);
    if (this.listenerCount('update') === 0) return this.#index.dropChanges();
    this.emit('update', {
      ...this.#index.takeChanges(),
      problems: this.problems(),
      hosts: this.hosts(),
    });
  }
}
