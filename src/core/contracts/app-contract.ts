/** Everything that crosses between the views and their back end: the main process, `serve` or a report. */
import type { Check, Step } from '../doctor/report.ts';
import type { Machine } from '../gpu/gpus.ts';
import type { Sensors } from '../gpu/sensors.ts';
import type { Knobs, Lane } from '../lab/lane.ts';
import type { Detail, Span } from '../snapshot/detail.ts';
import type { Why } from '../why/model.ts';
import type { CommandSpec } from './command-spec.ts';
import type { HostSpec } from './hosts.ts';
import type { RunsUpdate } from './runs-update.ts';
import type { Choices, PlaceChange, Preferences, Retention } from './settings.ts';
import type { WorkloadSpec } from './workloads.ts';

export interface DetailQuery {
  id: string;
  zoom: Span | null;
  otherId: string | null;
}

export interface OutputPiece {
  from: number;
  bytes: Uint8Array;
  /** Of all the output so far. */
  size: number;
}

export interface LabState {
  running: boolean;
  lanes: Lane[];
  /** From saved files. */
  opened: { path: string; name: string; lanes: Lane[] }[];
}

export interface DoctorState {
  /** Null while nothing is being checked. */
  step: Step | null;
  checks: Check[];
}

export interface SettingsState {
  preferences: Preferences;
  retention: Retention;
  problem: string | null;
}

export type MenuAction =
  'command' | 'open' | 'host' | 'keys' | 'Runs' | 'Lab' | 'Doctor' | 'Settings';

/** What the window may ask for. Each takes one argument, which the main process validates. */
export interface Requests {
  /** Sends every run as a `runs` event, and returns their folder. */
  attach(nothing: null): string;
  /** Also starts the `sensors` events. */
  machine(nothing: null): Machine;
  launch(spec: WorkloadSpec): string;
  exec(spec: CommandSpec): string;
  output(query: { id: string; from: number }): OutputPiece | null;
  /** Whether the command has a terminal to type into. */
  type(what: { id: string; keys: string }): boolean;
  /** With `kept` it asks the job nothing. It asks the user first if the run is not stalled. */
  /** `force` asks the user first. */
  why(query: { id: string; kept: boolean; force?: boolean }): Why | null;
  cancel(id: string): void;
  /** For a key, which may be a slip. It asks first, unless the run is a demo. */
  askToCancel(id: string): void;
  forceStop(id: string): void;
  picture(id: string): Uint8Array | null;
  detail(query: DetailQuery): Detail;
  /** The runs in view. */
  focus(ids: string[]): void;
  /** These ask the user first. `openLog` gives the opened run's id. */
  deleteRuns(what: { ids: string[]; hiddenIds: string[] }): void;
  /** Gives words for what was saved. */
  exportRuns(what: { ids: string[]; format: 'csv' | 'json' }): string | null;
  saveOutput(id: string): void;
  saveReport(id: string): void;
  openLog(nothing: null): string | null;
  /** Also tells if the saved ones could not be read. */
  settings(nothing: null): SettingsState;
  changeSettings(change: Partial<Choices>): SettingsState;
  /** It asks first if that deletes the copies of a host's logs. */
  changePlace(change: PlaceChange): SettingsState;
  testWebhook(address: string): void;
  chooseFolder(nothing: null): string | null;
  /** Gives words for what it found there. */
  testHost(host: HostSpec): string;
  reconnect(host: string): void;
  labState(nothing: null): LabState;
  runLab(knobs: Knobs): void;
  saveLab(nothing: null): void;
  openLab(nothing: null): void;
  closeLab(path: string): void;
  doctorState(nothing: null): DoctorState;
  runDoctor(nothing: null): void;
  testPeers(nothing: null): void;
  copyReport(nothing: null): void;
}

export interface Events {
  runs: RunsUpdate;
  sensors: Sensors[];
  settings: SettingsState;
  lab: LabState;
  doctor: DoctorState;
  /** The user chose a run outside the window: by its notification, or in the tray. */
  reveal: string;
  menu: MenuAction;
  /** Why the back end cannot be reached. Null once it can. */
  link: string | null;
}

export type RequestName = keyof Requests;
export type Argument<K extends RequestName> = Parameters<Requests[K]>[0];
export type Answer<K extends RequestName> = ReturnType<Requests[K]>;

/** Electron would wrap a thrown error's message in words of its own. */
export type Reply<T> = { value: T } | { error: string };

export const REQUEST_CHANNEL = 'warpwatch:request';
export const EVENT_CHANNEL = 'warpwatch:event';

/** `window.warpwatch`. */
export interface Bridge {
  /** The requests that it answers, where that is not all. The views offer nothing else. */
  offers?: readonly RequestName[];
  /** When a report was made, in milliseconds. Its clock stands still there. */
  reportedAt?: number;
  request<K extends RequestName>(name: K, argument: Argument<K>): Promise<Reply<Answer<K>>>;
  /** Returns what stops listening. */
  on<K extends keyof Events>(name: K, listener: (payload: Events[K]) => void): () => void;
}
