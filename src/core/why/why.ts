/** Turns the transcripts of a run, or of a job's ranks, into one answer. */
import { keyOfPlace } from '../ranks/model.ts';
import type { Ranks } from '../snapshot/ranks.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { followWaits } from '../waits/follow-waits.ts';
import { raisedAt } from '../waits/libraries.ts';
import { isWork, placeOf, type Gpu, type Part, type Waits } from '../waits/model.ts';
import { capital } from '../words/format.ts';
import { shortKernelName } from '../words/kernel-names.ts';
import { formatDoing, formatPart, formatPlace, formatWaits } from '../words/waits.ts';
import { excerptAt, leadingPlace } from './excerpt.ts';
import { outsideCuda } from './host-stacks.ts';
import type { Look } from './inside.ts';
import { tellingFrame, type Link, type Place, type Process, type Why } from './model.ts';
import { placesOf, processesOf } from './places.ts';
import { readLook, type Seen } from './read-look.ts';
import { sceneOf } from './scene.ts';
import { formatFrame, kernelClause, staleClause, summaryOf } from './words.ts';

/** `job` is the run, or the ranks' row. Its traceback has the line at which a main thread died. */
export function whyOf(
  looks: Look[],
  otherGaps: string[] = [],
  job: Partial<Pick<Snapshot, 'traceback' | 'ranks'>> = {},
): Why {
  const { traceback = null, ranks = null } = job;
  const read = looks.map(({ transcript, run, rank = null }) => {
    const seen = readLook(transcript);
    const scene = sceneOf(seen, run);
    const waits = scene && followWaits(scene.parts, scene.gpu, scene.job);
    const processes = processesOf(seen, scene, waits?.chain ?? []);
    // Around a launcher, the run's own number is that of its machine.
    const ofRun = processes.some((one) => one.rank !== null) ? null : rank;
    return {
      seen,
      scene,
      waits,
      processes: processes.map((one) => ({ ...one, rank: one.rank ?? ofRun })),
    };
  });
  const processes = read.flatMap((one) => one.processes);
  const numbers = new Set(processes.flatMap(({ rank }) => rank ?? []));
  const only = read.length === 1 && numbers.size <= 1 && !ranks ? read[0] : undefined;
  const chain = only?.waits?.chain.map((part) => linkOf(part, only.seen)) ?? [];
  const leading = ranks ? awaitedAmong(processes, ranks) : chain.map(({ pid }) => pid).reverse();
  const places = withLaunchersAside(placesOf(processes, leading), ranks);
  const findings = read.map(({ seen }) => seen.finding);
  const finding = findings.every((one) => one === findings[0]) ? (findings[0] ?? null) : null;
  const gaps = [
    ...otherGaps,
    ...looks.flatMap(({ decision }) => decision?.gaps ?? []),
    ...read.flatMap(({ seen }) => seen.processes.flatMap((one) => one.gaps)),
  ];
  const lead = only?.waits && leadOf(only.waits, places, finding, traceback, only.scene?.gpu);
  const telling = places.filter(({ isAside }) => !isAside);
  const place = (only?.waits?.diedOf && raisedAt(traceback)) || leadingPlace(telling, chain, ranks);
  return {
    takenAt: read[0]?.seen.takenAt ?? null,
    summary: lead
      ? `${capital(lead)}.`
      : (ofRanks(ranks, telling, finding) ?? summaryOf(telling, finding)),
    source: read.map(({ seen }) => excerptAt(place, seen.indentedTextOf)).find(Boolean) ?? null,
    chain,
    finding,
    needsForce: looks.some(({ decision }) => decision?.needsForce),
    places,
    ranks,
    ...{ idle: [], idleTime: null },
    gaps: [...new Set(gaps)],
  };
}

/** What is no rank only waits for them, unless it is at work. */
function withLaunchersAside(places: Place[], ranks: Ranks | null): Place[] {
  const isLauncher = (place: Place): boolean =>
    !!ranks && place.ranks.length === 0 && !place.threads.some(({ doing }) => isWork(doing));
  return places
    .map((place) => (isLauncher(place) ? { ...place, isAside: true } : place))
    .sort((a, b) => Number(a.isAside) - Number(b.isAside));
}

/** The processes of the rank that holds the others up, the one that is at its line first. */
function awaitedAmong(processes: Process[], { straggler, holdup, late }: Ranks): number[] {
  const isAtLine = ({ threads }: Process): boolean =>
    threads.some(
      ({ frames }) => keyOfPlace(frames.find(({ isOwn }) => isOwn)) === keyOfPlace(holdup?.place),
    );
  const own = processes.filter(({ rank }) => !!(holdup ?? late) && rank === straggler?.rank);
  const telling = own.filter(({ threads }) => threads.some(({ isAside }) => !isAside));
  return [...own.filter(isAtLine), ...telling].slice(0, 1).map(({ pid }) => pid);
}

/** What the waits between ranks show, and then what a debugger saw in the kernel that they end at. */
function ofRanks(ranks: Ranks | null, [first]: Place[], finding: Why['finding']): string | null {
  const summary = ranks?.holdup?.summary ?? ranks?.late?.summary;
  const inKernel = first && kernelClause(first, finding, false);
  return summary ? `${summary}.${inKernel ? ` ${capital(inKernel)}.` : ''}` : null;
}

function linkOf(part: Part, { textOf }: Seen): Link {
  const { process, thread, place } = part;
  const hasDied = process.diedOf !== null && thread.id === process.pid;
  const doing = hasDied ? 'has a main thread that died' : formatDoing(part) || (place ? 'is' : '');
  const words = [capital(formatPart(part)), doing, place && `at ${formatPlace(place)}`];
  return {
    pid: process.pid,
    thread: thread.id,
    text: words.filter(Boolean).join(' '),
    frame: place && { ...place, text: textOf(place) },
  };
}

/** Where the waits end, as one clause. Empty if they tell nothing. */
function leadOf(
  waits: Waits,
  places: Place[],
  finding: Why['finding'],
  traceback: string | null,
  gpu?: Gpu,
): string {
  const { end, diedOf } = waits;
  const clause = formatWaits(waits, 'is', raisedAt(traceback));
  if (diedOf !== null) return clause;
  const inKernel = places.map((place) => kernelClause(place, finding)).find(Boolean);
  if (inKernel) return inKernel;
  const place = places.find(({ pids }) => pids.includes(end.process.pid));
  if (!clause || !place) return clause;

  const running = kernelBeside(end, place, gpu);
  if (placeOf(waits)) return clause + running + (end.place ? staleClause(place) : '');
  // With no line of the user's, a library's or a debugger's frame is the best that there is.
  const frames = place.threads.find(({ id }) => id === end.thread.id)?.frames ?? [];
  const frame = tellingFrame(outsideCuda(frames));
  const where = frame ? ` ${frame.line ? 'at' : 'in'} ${formatFrame(frame)}` : '';
  return clause + where + running + staleClause(place);
}

function kernelBeside({ doing, thread }: Part, { kernels: [kernel] }: Place, gpu?: Gpu): string {
  if (kernel) return `, while the kernel ${shortKernelName(kernel.name)} runs`;
  if (!gpu?.kernel) return '';
  // An SDK does not see the program's CUDA calls. A thread that waits in one spins or, where the
  // program has asked for that, sleeps as on a lock.
  if (doing === 'computing') return ', or waiting for a kernel that still runs';
  return doing === 'lock' && thread.frames.length === 0 ? ', or for a kernel that still runs' : '';
}
