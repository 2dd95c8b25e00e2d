/** Where a job is. The text, the JSON and the window are all made from this. */
import { isOwnFile } from '../waits/own-code.ts';
import type { LookLine } from '../log/parts-schema.ts';
import type { Grid } from '../snapshot/blocks.ts';
import type { Ranks } from '../snapshot/ranks.ts';
import type { IdleRow, IdleTime } from '../snapshot/usage.ts';
import type { Wait, Work } from '../waits/model.ts';

export interface Frame {
  function: string | null;
  file: string | null;
  line: number | null;
  /** The line's text. */
  text: string | null;
  /** In the user's code, and not in a library's. */
  isOwn: boolean;
}

export type Position = Pick<Frame, 'file' | 'line' | 'function'>;

/** Some of a block's threads, which are all at one line. */
export interface Spot {
  /** At a barrier, in a loop that changes nothing, in any other loop, or none of these. */
  doing: 'waits' | 'spins' | 'loops' | 'runs';
  /** Innermost first. */
  frames: Frame[];
  /** Bytes into the function. */
  offset: number | null;
  /** In all the group's blocks together. */
  threads: number;
  /** In a group of one block whose threads are numbered along x alone. */
  warps: number[];
}

/** Blocks whose threads are at the same lines. */
export interface BlockGroup {
  blocks: number;
  /** The first few. */
  examples: Grid[];
  /** The fewest threads first. */
  spots: Spot[];
}

export interface Kernel {
  name: string;
  grid: Grid | null;
  block: Grid | null;
  /** The odd ones first. None if the debugger could not look. */
  groups: BlockGroup[];
}

export interface Thread {
  /** Linux's. */
  id: number | null;
  name: string | null;
  doing: Work | Wait | null;
  /** The same in words: "is waiting for a lock or an event". */
  status: string | null;
  /** It is idle, and the job does not wait for it. */
  isAside: boolean;
  /** Innermost first. */
  frames: Frame[];
}

export interface Process {
  pid: number;
  host: string | null;
  rank: number | null;
  command: string;
  /** The CUDA call that it waits in. */
  cudaCall: string | null;
  /** The function of the system's kernel that its main thread sleeps in. */
  sleepsIn: string | null;
  /** The age of its Python stacks, if a call has held the interpreter's lock since they were taken. */
  staleSeconds: number | null;
  kernels: Kernel[];
  /** The main one first. */
  threads: Thread[];
}

/** Processes that are at the same place. The first stands for all. */
export interface Place extends Process {
  pids: number[];
  ranks: number[];
  /** A shell, a helper or an idle worker, which explains nothing. */
  isAside: boolean;
}

/** One thread in a chain of waits. */
export interface Link {
  pid: number;
  thread: number;
  /** "Process 812 (python) is computing at data.py:12 in __getitem__" */
  text: string;
  /** The user's own line. */
  frame: Frame | null;
}

/** One of the user's lines, with those around it that could be read. */
export interface Excerpt {
  file: string;
  line: number;
  function: string | null;
  /** In order, and indented from the leftmost. */
  lines: { line: number; text: string }[];
}

export interface Why {
  takenAt: string | null;
  summary: string;
  /** The line that the summary is about. */
  source: Excerpt | null;
  /** From the thread that drives the job to where the waits end. Each waits for the next. */
  chain: Link[];
  /** Of a look inside its kernels, if that could tell. */
  finding: LookLine['finding'] | null;
  /** A look inside would tell more, and is not known to be safe. */
  needsForce: boolean;
  /** Those of the chain first, from its end, and then the odd ones. */
  places: Place[];
  /** For a job of several. */
  ranks: Ranks | null;
  /** Under `exec`: the lines that leave the GPU idle, the worst first, and the rest of that answer. */
  idle: IdleRow[];
  idleTime: Omit<IdleTime, 'rows'> | null;
  /** What could not be seen, and what would mend that. */
  gaps: string[];
}

export const frameAt = (name: string | null, file: string | null, line: number | null): Frame => ({
  function: name,
  file,
  line,
  text: null,
  isOwn: file !== null && isOwnFile(file),
});

/** The innermost frame in the user's code, if there is one. */
export const tellingFrame = (frames: Frame[]): Frame | undefined =>
  frames.find(({ isOwn }) => isOwn) ?? frames[0];
