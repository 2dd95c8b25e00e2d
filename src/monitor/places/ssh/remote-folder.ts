import { mkdir, readdir, readFile, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { clamp } from '../../../core/clamp.ts';
import type { HostSpec } from '../../../core/contracts/hosts.ts';
import { idIn } from '../../../core/snapshot/snapshot.ts';
import { LOST_AFTER_SECONDS, SURELY_OLD_SECONDS } from '../../../core/verdict/silence.ts';
import { runFiles } from '../../../system/run-files.ts';
import type { FollowedRun } from '../../../follow/followed-run.ts';
import type { PlaceListener } from '../place.ts';
import { chooseFolder, fingerprint, list } from './listing.ts';
import { copiesDirOf } from './host-copies.ts';
import { hashOf, MirroredLog } from './mirrored-log.ts';
import type { RemoteShell } from './shell.ts';
import { readTails, tailTakesSeveral } from './tails.ts';
import { terminatedAmong } from './terminated.ts';
import { askOfWriters, pidScopeOf } from './writers.ts';

const LIST_MS = 1000;
/** Files grow old without any name changing. */
const RELIST_MS = 600_000;
/** Up to this many live runs are read at every round, and more once a second. */
const MAX_PROMPT_RUNS = 16;
const TURN_MS = 1000;
const LOST_TURN_MS = 5000;
/** An answer is sized to take about a second, so that a backlog does not hold up live runs. */
const [LEAST_ANSWER_BYTES, MOST_ANSWER_BYTES] = [64 << 10, 8 << 20];

/** The copies' names are hashes. This has the logs' own, each with a NUL after it. */
const NAMES = 'names';

const mayBeLive = ({ run }: MirroredLog): boolean => !run.lost || run.inDoubt;

/** Keeps copies of the logs in one folder of another machine. */
export class RemoteFolder {
  readonly runs = new Map<string, FollowedRun>();
  problem: string | null = null;
  listedCount = 0;

  readonly #host: HostSpec;
  readonly #listener: PlaceListener;
  readonly #shell: () => RemoteShell;
  readonly #cacheDir: string;
  readonly #logs = new Map<string, MirroredLog>();
  #several = false;
  #pidScope = '';
  #print = '';
  #printedAt = -Infinity;
  #listedAt = -Infinity;
  #hasListed = false;
  #savedNames = '';
  #answerBytes = 4 * LEAST_ANSWER_BYTES;
  /** The last round had no room for any of the logs that are yet to be shown. */
  #newcomersWaited = false;

  constructor(host: HostSpec, listener: PlaceListener, shell: () => RemoteShell) {
    this.#host = host;
    this.#listener = listener;
    this.#shell = shell;
    this.#cacheDir = copiesDirOf(host);
  }

  /** Every run can be shown as it is now. */
  get isCaughtUp(): boolean {
    return this.#unsettled().every(
      ({ isCurrent, isUnreadable, run }) => isUnreadable || (isCurrent && !run.inDoubt),
    );
  }

  get hasLiveRuns(): boolean {
    return this.#unsettled().some(mayBeLive);
  }

  async noteLinkUp(): Promise<void> {
    await mkdir(this.#cacheDir, { recursive: true, mode: 0o700 });
    await this.#shell().run(chooseFolder(this.#host.dir));
    this.#pidScope = await pidScopeOf(this.#shell());
    this.#several = await tailTakesSeveral(this.#shell());
    [this.#printedAt, this.#listedAt, this.#hasListed] = [-Infinity, -Infinity, false];
  }

  async noteLinkDown(): Promise<void> {
    for (const log of this.#unsettled()) await log.noteLinkDown();
  }

  /** For a host that has not been reached since the start: what an earlier look left. */
  async showCopies(): Promise<void> {
    if (this.#logs.size > 0) return;
    const names = await readFile(join(this.#cacheDir, NAMES), 'utf8').catch(() => '');
    for (const stem of names.split('\0').filter((one) => one && this.#listener.wants(one))) {
      const copy = await stat(runFiles(this.#cacheDir, hashOf(stem)).log).catch(() => null);
      if (copy) await (await this.#add(stem, null)).run.refresh();
    }
  }

  async forget(): Promise<void> {
    await rm(this.#cacheDir, { recursive: true, force: true }).catch(() => undefined);
  }

  /** Whether more is waiting to be read. */
  async round(focused: Set<string>): Promise<boolean> {
    if (performance.now() - this.#printedAt > LIST_MS) await this.#list();
    const due = this.#due(focused);
    if (due.length === 0 || this.problem) return false;
    const began = performance.now();
    const limits = { several: this.#several, maxBytes: this.#answerBytes };
    const { pieces, missing } = await readTails(this.#shell(), due, limits);
    if (pieces.some(({ isWhole }) => !isWhole)) {
      const factor = Math.min(4, 1000 / (performance.now() - began));
      this.#answerBytes = Math.round(
        clamp(this.#answerBytes * factor, LEAST_ANSWER_BYTES, MOST_ANSWER_BYTES),
      );
    }
    const isNew = ({ run }: MirroredLog): boolean => !run.hasBeenRead;
    this.#newcomersWaited = due.some(isNew) && !pieces.some(({ file }) => isNew(file));
    for (const piece of pieces) await piece.file.take(piece);
    await askOfWriters(
      this.#shell(),
      this.#pidScope,
      pieces.map(({ file }) => file),
    );
    const quiet = pieces.map(({ file }) => file).filter((log) => log.mayBeTerminated);
    for (const log of await terminatedAmong(this.#shell(), quiet)) await log.noteTermText();
    // Only the listing says that a log has gone.
    for (const log of missing) await log.noteMiss();
    if (missing.some((log) => log.hasJustMissed)) this.#printedAt = -Infinity;
    return missing.length === 0 && due.some(({ isCurrent }) => !isCurrent);
  }

  async close(): Promise<void> {
    await Promise.all(this.#unsettled().map(({ run }) => run.close()));
    await rmdir(this.#cacheDir).catch(() => undefined); // only if it is empty
  }

  #unsettled(): MirroredLog[] {
    return [...this.#logs.values()].filter(({ run }) => !run.settled);
  }

  /** Those that are shown come first, unless they crowded the rest out; then the longest unread. */
  #due(focused: Set<string>): MirroredLog[] {
    const unsettled = this.#unsettled().filter(({ unlistedAt }) => unlistedAt === null);
    const live = new Set(unsettled.filter((log) => !log.isUnreadable && mayBeLive(log)));
    const watched = [...live].filter(({ run }) => focused.has(run.id));
    const prompt = new Set([[...live], watched].find(({ length }) => length <= MAX_PROMPT_RUNS));
    // On the clock's own beat, so that runs which take turns are read together.
    const turnOf = (log: MirroredLog, at: number): number =>
      Math.floor(at / (live.has(log) ? TURN_MS : LOST_TURN_MS));
    const now = performance.now();
    const shown = this.#newcomersWaited ? 3 : 0;
    const urgency = ({ run, ageSeconds }: MirroredLog): number =>
      run.hasBeenRead ? shown : ageSeconds === SURELY_OLD_SECONDS ? 2 : 1;
    return unsettled
      .filter(
        (log) =>
          (!log.isCurrent && !log.isUnreadable) ||
          prompt.has(log) ||
          turnOf(log, now) > turnOf(log, log.readAt),
      )
      .sort((a, b) => urgency(a) - urgency(b) || a.readAt - b.readAt || 0);
  }

  async #list(): Promise<void> {
    const print = await fingerprint(this.#shell());
    this.#printedAt = performance.now();
    if (print === this.#print && this.#printedAt - this.#listedAt < RELIST_MS) return;
    [this.#print, this.#listedAt] = [print, this.#printedAt];
    const listing = await list(this.#shell(), print, this.#host.dir);
    this.problem = listing.problem ?? null;
    this.#listener.troubled();
    if (listing.problem !== undefined) return this.noteLinkDown();

    const stems = new Set(listing.stems.filter(this.#listener.wants));
    const awaited: string[] = [];
    for (const [stem, log] of this.#logs) {
      log.unlistedAt = stems.has(stem) ? null : (log.unlistedAt ?? this.#printedAt);
      if (log.unlistedAt === null) continue;
      // A live writer starts its log again.
      const isRecent = this.#printedAt - log.unlistedAt < LOST_AFTER_SECONDS * 1000;
      if (isRecent && log.run.mayRestartLog) awaited.push(stem);
      else await this.#remove(log);
    }
    if (awaited.length > 0) this.#listedAt = -Infinity;
    for (const stem of stems) {
      // One that appears while we watch is new, whatever that machine's clock says.
      const age = this.#hasListed ? 0 : listing.today.has(stem) ? null : SURELY_OLD_SECONDS;
      const { run } = this.#logs.get(stem) ?? (await this.#add(stem, age));
      run.noteCancelFiles(listing.cancelled);
    }
    [this.#hasListed, this.listedCount] = [true, listing.stems.length];
    await this.#dropCopiesBut([...listing.stems, ...awaited]);
  }

  async #add(stem: string, ageSeconds: number | null): Promise<MirroredLog> {
    const place = this.#host.name;
    const log = new MirroredLog({
      ...{ id: idIn(place, stem), place, stem, ageSeconds },
      cacheDir: this.#cacheDir,
      shell: this.#shell,
      onChange: (run) => this.#listener.changed(run),
    });
    this.#logs.set(stem, log);
    this.runs.set(log.run.id, log.run);
    await log.resume();
    return log;
  }

  async #remove({ run, stem }: MirroredLog): Promise<void> {
    this.#logs.delete(stem);
    this.runs.delete(run.id);
    this.#listener.removed(run.id);
    await run.close();
  }

  async #dropCopiesBut(stems: string[]): Promise<void> {
    const kept = new Set(stems.map(hashOf));
    for (const name of await readdir(this.#cacheDir).catch(() => [])) {
      if (name !== NAMES && !kept.has(basename(name, '.jsonl')))
        await rm(join(this.#cacheDir, name), { force: true });
    }
    const names = stems.map((stem) => `${stem}\0`).join('');
    if (this.#logs.size === 0 || names === this.#savedNames) return;
    await writeFile(join(this.#cacheDir, NAMES), (this.#savedNames = names), { mode: 0o600 });
  }
}
