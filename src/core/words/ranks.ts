/** What holds a job's ranks up, in words. */
import { groupBy } from '../group-by.ts';
import type { Call, Place } from '../log/ranks-schema.ts';
import { hasFailed } from '../ranks/first-failure.ts';
import type { Lateness } from '../ranks/lateness.ts';
import type { Holdup, Meeting, SeenRank, Side } from '../ranks/model.ts';
import { formatCount, formatDuration } from './format.ts';
import { shortKernelName } from './kernel-names.ts';
import { formatPlace, nameOfDoing } from './waits.ts';

const MOST_SPANS = 6;
const MOST_CLAUSES = 3;
/** A healthy job can take this long to connect. */
const SLOW_TRANSFER_SECONDS = 30;
/** These add nothing to a line. */
const UNTELLING = ['lock', 'something', 'thread', 'worker'];

export type Span = [first: number, last: number];

/** `numbers` rise. */
export function spansOf(numbers: number[]): Span[] {
  const spans: Span[] = [];
  for (const number of numbers) {
    const last = spans.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else spans.push([number, number]);
  }
  return spans;
}

export const sizeOf = (spans: Span[]): number =>
  spans.reduce((sum, [first, last]) => sum + last - first + 1, 0);

const listOf = (parts: string[]): string =>
  parts.length > 1 ? `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}` : parts.join();

/** "rank 1", "ranks 0 and 2", "ranks 0–6 and 8", "134 ranks (1, 9, 17, …)". */
export function formatSpans(spans: Span[]): string {
  const parts = spans
    .slice(0, MOST_SPANS)
    .flatMap(([first, last]) =>
      last - first > 1 ? `${first}–${last}` : [...new Set([first, last])].map(String),
    );
  const size = sizeOf(spans);
  if (spans.length > MOST_SPANS)
    return `${formatCount(size)} ranks (${parts.slice(0, 3).join(', ')}, …)`;
  return `${size === 1 ? 'rank' : 'ranks'} ${listOf(parts)}`;
}

export const spansOfRanks = (ranks: Iterable<SeenRank>): Span[] =>
  spansOf([...ranks].map(({ index }) => index).sort((a, b) => a - b));

const named = (ranks: SeenRank[]): string => formatSpans(spansOfRanks(ranks));
const at = (place: Place | null | undefined): string => (place ? ` at ${formatPlace(place)}` : '');
const either = (ranks: SeenRank[], one: string, many: string): string =>
  ranks.length === 1 ? one : many;

/** "all-reduce 35", "a send", "NCCL's set-up". */
export function formatCall(call: Call | null | undefined): string {
  if (!call) return 'an NCCL call';
  if (call.kind === 'join') return 'NCCL’s set-up';
  if (call.kind === 'split') return 'the split of a communicator';
  return call.peer === null ? `${call.kind} ${call.number}` : `a ${call.kind}`;
}

/** What follows "is" or "are": "at ddp.py:20 in next_batch". Empty if nothing is known. */
export function formatStanding({ standing, kernel }: SeenRank): string {
  const { doing = null, place = null, isInWorker = false } = standing ?? {};
  if (kernel) {
    const name = kernel.name ? `the kernel ${shortKernelName(kernel.name)}` : 'a kernel';
    return `still running ${name}${place ? `, with its host${at(place)}` : ''}`;
  }
  const isUntelling = !doing || (!!place && UNTELLING.includes(doing));
  const words = `${isUntelling ? '' : nameOfDoing(doing)}${at(place)}`.trim();
  return isInWorker ? `waiting for its worker, which is ${words}` : words;
}

/** "failed: OSError: shard 42 is missing", or "has exited". */
export function formatRankEnd(rank: Pick<SeenRank, 'end'>): string {
  const { exception, exitCode, place } = rank.end ?? {};
  if (exception) return `failed: ${exception}${place ? ` (${formatPlace(place)})` : ''}`;
  if (exitCode) return `failed with exit code ${exitCode}`;
  if (hasFailed(rank)) return 'died with no exception: it was killed, or crashed';
  return exitCode === 0 ? 'has finished' : 'has ended';
}

/** For the rank whose end made the others fail. */
export const formatDeath = (rank: Pick<SeenRank, 'end'>): string =>
  hasFailed(rank) ? formatRankEnd(rank) : 'left before the others, with no exception';

function whichAre(ranks: SeenRank[]): string {
  const [first] = ranks;
  const words = first && formatStanding(first);
  if (first?.end)
    return `, which ${either(ranks, 'has', 'have')} ${first.end.exitCode === 0 ? 'finished' : 'ended'}`;
  return words ? `, which ${either(ranks, 'is', 'are')} ${words}` : '';
}

/** "Ranks 0 and 2 have waited 2:10 in all-reduce 35". */
function whoWaits(holdup: Holdup, direct: SeenRank[], seconds: number): string {
  const calls = new Set(direct.map((rank) => holdup.waiters.get(rank)).map(callOf));
  const [call] = calls;
  const verb = holdup.isInferred
    ? either(direct, 'seems to have', 'seem to have')
    : either(direct, 'has', 'have');
  const inCall = calls.size > 1 ? ' in NCCL calls' : call ? ` in ${call}` : '';
  return `${named(direct)} ${verb} waited ${formatDuration(seconds)}${inCall}`;
}

const callOf = (meeting: Meeting | null | undefined): string =>
  meeting ? formatCall(meeting.call) : '';

function behindThem({ waiters }: Holdup, direct: SeenRank[]): string {
  const near = new Set(direct);
  const others = [...waiters.keys()].filter((rank) => !near.has(rank));
  if (others.length === 0) return '';
  return `; ${named(others)} ${either(others, 'waits', 'wait')} in turn`;
}

function someOf(clauses: string[], rest: string): string {
  const shown = clauses.length > MOST_CLAUSES ? [...clauses.slice(0, 2), rest] : clauses;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')}, and ${shown.at(-1)}` : shown.join();
}

export function formatSideCall({ ranks, call, place }: Side, showsRoot = false): string {
  const root = showsRoot && call.root !== null ? ` with root ${call.root}` : '';
  const now = ranks[0].standing?.place;
  const where = place ? at(place) : now ? ` (now${at(now)})` : '';
  const size = `${formatCount(call.count)} ${call.type ?? 'items'}`;
  return `called ${call.kind} of ${size}${root}${where}`;
}

function formatMismatch(sides: Side[]): string {
  const showsRoot = new Set(sides.flatMap(({ call }) => call.root ?? [])).size > 1;
  const clauses = sides.map((side) => `${named(side.ranks)} ${formatSideCall(side, showsRoot)}`);
  const usual = clauses.pop();
  const { number = 0, peer = null } = sides[0]?.call ?? {};
  const which = `${peer === null ? 'collective' : 'transfer'} ${number}`;
  return `${someOf(clauses, 'more ranks made yet other calls')}, where ${usual}, as ${which}`;
}

function formatCircle(circle: Meeting[]): string {
  const clauses = circle.map(({ rank, call }, step) => {
    const next = circle[(step + 1) % circle.length]?.rank.index;
    const place = call?.place ?? rank.standing?.place;
    return `rank ${rank.index} for rank ${next} in ${formatCall(call)}${at(place)}`;
  });
  const ranks = named(circle.map(({ rank }) => rank));
  return `${ranks} wait for each other: ${someOf(clauses, 'so on')}`;
}

function formatTransfer(holdup: Holdup, direct: SeenRank[], seconds: number): string {
  const meeting = direct[0] && holdup.waiters.get(direct[0]);
  const place = meeting?.call?.place ?? direct[0]?.standing?.place;
  const time = formatDuration(seconds);
  const verb = either(direct, 'has', 'have');
  if (!meeting) return `${named(direct)} have all waited ${time} for each other${at(place)}`;
  const { isInGraph, isOnHost } = meeting.call ?? {};
  const call = formatCall(meeting.call);
  if (isInGraph) return `${named(direct)} ${verb} been ${time} in a CUDA graph with ${call}`;
  const what = isOnHost ? 'connecting' : 'the transfer itself';
  return `every rank has arrived at ${call}${at(place)}, and ${what} has taken ${named(direct)} ${time} so far`;
}

/** One clause, in lower case. `seconds` is how long its waiters have waited. */
export function formatHoldup(holdup: Holdup, seconds: number): string {
  const { culprits } = holdup;
  switch (holdup.cause) {
    case 'absent': {
      const groups = groupBy(culprits, (rank) => (rank.end ? '' : formatStanding(rank)));
      const clauses = groups.map((ranks) => `for ${named(ranks)}${whichAre(ranks)}`);
      const whom = someOf(clauses, `for ${named(groups.slice(2).flat())}`);
      return `${whoWaits(holdup, holdup.direct, seconds)} ${whom}${behindThem(holdup, holdup.direct)}`;
    }
    case 'died': {
      const death = `${named(culprits)} ${culprits.map(formatDeath).join()}`;
      const { direct } = holdup;
      return direct.length > 0 ? `${death}; ${whoWaits(holdup, direct, seconds)} for it` : death;
    }
    case 'mismatch':
      return formatMismatch(holdup.sides);
    case 'circle':
      return formatCircle(holdup.circle);
    case 'transfer':
      return formatTransfer(holdup, holdup.direct, seconds);
    case 'unseen':
      return `${whoWaits(holdup, holdup.direct, seconds)} for other ranks`;
    case 'apart': {
      const clauses = holdup.groups.map((ranks) => named(ranks) + at(ranks[0].standing?.place));
      return `the ranks wait for each other at different lines: ${someOf(clauses, 'more elsewhere')}`;
    }
  }
}

const NETWORK =
  'Look for a network or GPU fault: run with NCCL_DEBUG=INFO, check NCCL_SOCKET_IFNAME and the firewall, try NCCL_P2P_DISABLE=1 or NCCL_IB_DISABLE=1, and look for Xid in dmesg.';

/** Null where the evidence suggests nothing. */
export function adviceOnHoldup(holdup: Holdup, seconds: number): string | null {
  const [first] = holdup.culprits;
  switch (holdup.cause) {
    case 'mismatch':
    case 'apart':
      return 'Every rank must make the same calls in the same order. Look for a branch, or a number of batches, that differs between ranks.';
    case 'circle':
      return 'Each waits for a call that the next makes only later. Make the calls in one order on every rank, or put a send and its receive in one group.';
    case 'transfer': {
      const meeting = holdup.direct[0] && holdup.waiters.get(holdup.direct[0]);
      if (meeting?.call?.isInGraph) return `Any of that graph’s kernels may be what hangs.`;
      return meeting && seconds >= SLOW_TRANSFER_SECONDS ? NETWORK : null;
    }
    case 'unseen':
      return 'Those are not in view. Watch the other machines’ logs too, through a shared folder.';
    case 'absent':
      return first?.end?.exitCode === 0 && !holdup.isInferred
        ? 'It made fewer calls than the others. It may have had fewer batches.'
        : null;
    case 'died':
      return null;
  }
}

const percent = (share: number): string => `${Math.round(share * 100)}%`;

export function formatLateness({ rank, stepShare, costShare, place }: Lateness): string {
  const where = place ? `; it spends that time${at(place)}` : '';
  return `rank ${rank} arrives last in ${percent(stepShare)} of steps, and costs the others ${percent(costShare)}${where}`;
}

const PAST = { has: 'had', have: 'had', is: 'was', are: 'were', wait: 'waited', waits: 'waited' };

/** For a clause of `formatHoldup`. */
export const inThePast = (clause: string): string =>
  clause.replace(/(?<= )(has|have|is|are|waits?)(?= )/g, (verb, _, at: number) =>
    clause.slice(0, at).endsWith('to ') ? verb : PAST[verb as keyof typeof PAST],
  );
