/** What one transcript says of each of a job's processes. */
import { rankOf } from '../jobs/job.ts';
import { partsLine, type PartsLine, type ProcessFacts } from '../log/parts-schema.ts';
import { plainText } from '../log/text.ts';
import { gapsOf } from './gaps.ts';
import {
  debuggerStacks,
  faulthandlerStacks,
  pySpyStacks,
  sampledStacks,
  type Stack,
} from './host-stacks.ts';
import { kernelsOf } from './kernels.ts';
import type { Frame, Process, Why } from './model.ts';
import { linesIn, named, piecesOf, sectionsOf, type Section } from './transcript.ts';

/** Of a command line, or a line of source. */
const MAX_LINE = 300;

export interface SeenProcess extends Omit<Process, 'threads'> {
  python: Stack[];
  /** From a debugger. */
  native: Stack[];
  /** The threads that had a core, or wanted one. */
  running: number[];
  /** `ready`, or the gap that keeps a debugger out. Null if it has no CUDA context. */
  debuggable: string | null;
  wasDebugged: boolean;
  hasNcclThreads: boolean;
  /** All that it runs is NCCL's, so no debugger goes in. */
  isInCollective: boolean;
  /** What the wrapper knows of its GPU work. Null if nothing. */
  gpu: {
    isIdle: boolean;
    isCalling: boolean;
    /** The only threads whose CUDA calls its kernel can be waiting for. Null if any may be. */
    feeders: number[] | null;
  } | null;
  gaps: string[];
}

export interface Seen extends Pick<Why, 'takenAt' | 'finding'> {
  processes: SeenProcess[];
  /** The writer's line, with the look's own stacks in it. Null for a look from outside. */
  parts: PartsLine | null;
  textOf: (frame: Pick<Frame, 'file' | 'line'>) => string | null;
  indentedTextOf: Seen['textOf'];
}

export function readLook(transcript: string): Seen {
  const sections = sectionsOf(transcript);
  const [, takenAt = null, host = null] = named(sections, 'look')[0]?.heading.split(' ') ?? [];
  const finding = named(sections, 'finding')[0]?.heading;
  const parts = partsIn(sections);
  const processes = piecesOf(sections, ({ name }) => name === 'process').map((own) => ({
    ...processOf(own, sections, parts),
    host,
  }));
  const texts = new Map(
    named(sections, 'source').map(({ heading, lines }) => [
      heading,
      plainText(lines[0] ?? '', MAX_LINE),
    ]),
  );
  const indentedTextOf: Seen['textOf'] = ({ line, file }) => texts.get(`${line} ${file}`) ?? null;
  return {
    takenAt,
    finding: finding === 'waits' || finding === 'works' ? finding : null,
    processes,
    parts: parts && {
      ...parts,
      processes: parts.processes.map((one) => withStacks(one, processes)),
    },
    textOf: (place) => indentedTextOf(place)?.trim() || null,
    indentedTextOf,
  };
}

function partsIn(sections: Section[]): PartsLine | null {
  try {
    return partsLine.parse(JSON.parse(named(sections, 'parts')[0]?.heading ?? ''));
  } catch {
    return null;
  }
}

/** A parts line keeps few frames, and its writer has no py-spy. */
function withStacks(process: ProcessFacts, seen: SeenProcess[]): ProcessFacts {
  const stacks = seen.find(({ pid }) => pid === process.pid)?.python ?? [];
  const threads = process.threads.map((thread) => {
    const stack =
      stacks.find(({ id }) => id === thread.id) ??
      stacks.find(({ id, name }) => id === null && name !== null && name === thread.name);
    const frames = stack?.frames.map(({ file, line, function: name, isOwn }) => ({
      file: file ?? '',
      line,
      function: name ?? '',
      isOwn,
    }));
    return frames ? { ...thread, frames } : thread;
  });
  return { ...process, threads };
}

function processOf(
  own: [Section, ...Section[]],
  all: Section[],
  parts: PartsLine | null,
): Omit<SeenProcess, 'host'> {
  const pid = Number(own[0].heading.split(' ')[0]);
  const wrapperSays = (name: string): string[] =>
    named(all, name).flatMap(({ heading }) =>
      `${heading} `.startsWith(`${pid} `) ? heading.slice(`${pid} `.length) : [],
    );
  const native = debuggerStacks(linesIn(own, 'host'));
  const spied = pySpyStacks(linesIn(own, 'py-spy'), pid);
  const sampled = sampledStacks(linesIn(own, 'places'), pid);
  const framesFrom = parts?.processes.find((one) => one.pid === pid)?.framesFrom ?? null;
  const age = parts && framesFrom !== null ? parts.t - framesFrom : 0;
  const kernels = kernelsOf(own);
  const sleepsIn = named(own, 'sleeps')[0]?.heading;
  const process = {
    pid,
    rank: wrapperSays('rank').map(Number)[0] ?? (named(all, 'rank')[0] ? null : rankIn(own)),
    command: plainText(named(own, 'command')[0]?.heading ?? '', MAX_LINE),
    cudaCall: native.cudaCall ?? wrapperSays('waits')[0] ?? null,
    sleepsIn: sleepsIn && sleepsIn !== '0' ? sleepsIn : null,
    staleSeconds: (spied.length === 0 && (age || Number(named(own, 'places')[0]?.heading))) || null,
    kernels:
      kernels.length > 0
        ? kernels
        : wrapperSays('runs').map((name) => ({ name, grid: null, block: null, groups: [] })),
  };
  const isSaid = (name: string): boolean => wrapperSays(name).length > 0;
  return {
    ...process,
    python:
      spied.length > 0 ? spied : [...sampled, ...faulthandlerStacks(linesIn(own, 'faulthandler'))],
    native: native.stacks,
    running: named(own, 'running')[0]?.heading.split(' ').map(Number) ?? [],
    debuggable: named(own, 'cuda')[0]?.heading ?? null,
    wasDebugged: named(own, 'debugger').length > 0,
    hasNcclThreads: named(own, 'nccl').length > 0,
    isInCollective: isSaid('collective'),
    gpu: ['idle', 'runs', 'waits', 'calls'].some(isSaid)
      ? {
          isIdle: isSaid('idle'),
          isCalling: isSaid('calls'),
          feeders: wrapperSays('feeders')[0]?.split(' ').map(Number) ?? null,
        }
      : null,
    gaps: gapsOf(own, process),
  };
}

function rankIn(own: [Section, ...Section[]]): number | null {
  // A stored transcript may have the rank itself, at the end of its `process` line.
  const stored = own[0].heading.split(' ')[3] ?? '';
  if (/^\d+$/.test(stored)) return Number(stored);
  const variables = linesIn(own, 'variables').map((line) => line.split('='));
  return rankOf(Object.fromEntries(variables), null)?.index ?? null;
}
