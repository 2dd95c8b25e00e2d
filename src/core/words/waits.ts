/** What a job's threads do and wait for, in words. */
import type { PythonFrame } from '../log/parts-schema.ts';
import {
  isMainThread,
  placeOf,
  type Part,
  type Wait,
  type Waits,
  type Work,
} from '../waits/model.ts';

const DOING: Record<Work | Wait, string> = {
  computing: 'is computing',
  transferring: 'is reading or writing data',
  compiling: 'is compiling',
  saving: 'is saving',
  downloading: 'is downloading',
  request: 'is waiting for a request',
  input: 'is waiting for input',
  reader: 'is waiting for its output to be read',
  timer: 'is sleeping',
  gpu: 'is waiting for the GPU',
  ranks: 'is waiting for other ranks',
  thread: 'is waiting for a thread to end',
  child: 'is waiting for a child process',
  worker: 'is waiting for a queue or a worker',
  lock: 'is waiting for a lock or an event',
  pipe: 'is waiting on a pipe',
  connection: 'is waiting on a silent connection',
  'file-lock': 'is waiting for a file lock',
  disk: 'is waiting for the disk',
  polling: 'is polling',
  stopped: 'is suspended',
  something: 'is waiting',
};

export const nameOfDoing = (doing: Work | Wait): string => DOING[doing].replace(/^is /, '');

/** "train.py:20 in next_batch". */
export function formatPlace({
  file,
  line,
  function: name,
}: Pick<PythonFrame, 'file' | 'line' | 'function'>): string {
  const where = `${file.split(/[\\/]/).at(-1)}${line === null ? '' : `:${line}`}`;
  return name === '<module>' ? where : `${where} in ${name}`;
}

/** "thread “loader”" or "process 812 (python)". */
export function formatPart(part: Part): string {
  const { process, thread } = part;
  if (isMainThread(part)) return `process ${process.pid} (${process.name})`;
  return thread.name ? `thread “${thread.name}”` : `thread ${thread.id}`;
}

/** "is waiting on a silent connection to 10.0.0.2:443", with no place. Empty if it is unknown. */
export function formatDoing({ doing, thread: { peer, cudaCall, sleepsIn, on } }: Part): string {
  // An event loop also wakes for its timers, so its connection may or may not be silent.
  if (doing === null)
    return on.includes('socket') && peer ? `is waiting on a connection to ${peer}` : '';
  if (doing === 'gpu' && cudaCall) return `is waiting in ${cudaCall}`;
  if (doing === 'pipe' && sleepsIn === 'write') return 'is waiting to write to a full pipe';
  if (doing === 'worker' && sleepsIn === 'write') return 'is waiting to write to a full queue';
  if (doing === 'connection' && sleepsIn === 'connect')
    return `is waiting to connect${peer ? ` to ${peer}` : ''}`;
  if (doing === 'connection' && sleepsIn === 'write')
    return `is waiting to send data${peer ? ` to ${peer}` : ''}`;
  if (doing === 'connection' && peer) return `${DOING[doing]} to ${peer}`;
  if (doing === 'file-lock' && peer) return `is waiting for the lock on ${peer}`;
  return DOING[doing];
}

const at = (place: PythonFrame | null): string => (place ? ` at ${formatPlace(place)}` : '');

/** One clause: who does what, and at which of the user's lines. Empty if nothing is known. */
export function formatWaits(
  waits: Waits,
  tense: 'is' | 'was' = 'is',
  raisedAt: PythonFrame | null = null,
): string {
  const words = inPresentTense(waits, raisedAt);
  if (tense === 'is') return words;
  // The exception's own text stays as it is.
  if (waits.diedOf !== null) return words.replace(/keeps it alive$/, 'kept it alive');
  return words.replace(/ (is|are) /g, (verb) => (verb === ' is ' ? ' was ' : ' were '));
}

function inPresentTense(waits: Waits, raisedAt: PythonFrame | null): string {
  const { chain, end, diedOf, isCircle } = waits;
  if (diedOf !== null) {
    const unnamed = end.doing === 'child' ? 'a child process' : 'another thread';
    const keeper = isMainThread(end) ? unnamed : formatPart(end) + at(end.place);
    const programs = [...waits.ends, ...chain.filter(({ place }) => place)];
    const isAlone = programs.every(({ process }) => process === end.process);
    const main = isAlone ? 'its main thread' : `the main thread of process ${end.process.pid}`;
    return `${main} died of ${diedOf}${raisedAt ? ` (${formatPlace(raisedAt)})` : ''}, and ${keeper} keeps it alive`;
  }
  // Shells and launchers have no line of the user's, and the program that they start is "it".
  const subject = chain.find(({ place }) => place);
  if (isCircle) {
    const waiter = chain.at(-2) ?? end;
    return `${formatPart(waiter)}${at(waiter.place)} and ${formatPart(end)}${at(end.place)} are waiting for each other`;
  }
  const isIt =
    chain.length === 1 || (end === subject && waits.ends.length === 1 && isMainThread(end));
  const who = isIt ? 'it' : formatPart(end);
  const doing = formatDoing(end);
  const place = placeOf(waits);
  if (place && place === end.place) return `${who} ${doing || 'is'}${at(place)}`;
  if (!doing) return place ? `it is${at(place)}` : '';
  const caller = chain.find((part) => place && part.place === place);
  if (caller?.doing && caller.process !== end.process && !isMainThread(end)) {
    const waiter = caller === subject && isMainThread(caller) ? 'it' : formatPart(caller);
    return `${waiter} ${formatDoing(caller)}${at(place)}, and ${formatPart(end)} of process ${end.process.pid} ${doing}`;
  }
  // A library's threads work on behalf of the user's line.
  if (place && !isMainThread(end)) return `it ${doing}${at(place)}`;
  return `${who} ${doing}${place ? `, for ${formatPlace(place)}` : ''}`;
}
