/** What a lane showed, in words and in code, for the window and the terminal alike. */
import { formatMode } from '../gpu/driver-mode.ts';
import { shortGpuName, UNKNOWN } from '../words/format.ts';
import { EARLY_STEPS, type Knobs, type Lane, type LaneName } from './lane.ts';

export const FLUSH_CALLS = { event: 'cudaEventQuery', stream: 'cudaStreamQuery', none: 'no flush' };

export function laneTitle(name: LaneName, { flush }: Knobs): string {
  return name === 'direct' ? 'Linux or TCC' : `WDDM with ${FLUSH_CALLS[flush]}`;
}

export function laneSource({ source, backend, device, mode, hardwareScheduling }: Lane): string {
  if (backend === 'cpu') return 'Emulated queue, CPU thread';
  const where = `${shortGpuName(device)}, ${mode ? formatMode(mode, hardwareScheduling) : UNKNOWN}`;
  return source === 'measured' ? `Measured on ${where}` : `Emulated queue on ${where}`;
}

export function formatMs(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  return `${(seconds * 1000).toLocaleString('en-US', { maximumFractionDigits: seconds < 0.01 ? 1 : 0 })} ms`;
}

export function formatFirstUpdate({ firstUpdateAt, timedOutAt }: Lane): string {
  return firstUpdateAt === null && timedOutAt !== null ? 'never' : formatMs(firstUpdateAt);
}

/** From what was seen, not from what the lane is supposed to do. Null while it is too early to say. */
export function laneVerdict(lane: Lane): string | null {
  const { knobs, firstUpdateAt, timedOutAt, submittedAt, endedAt, total } = lane;
  const done = lane.samples.at(-1)?.done ?? 0;
  if (timedOutAt !== null && (submittedAt === null || submittedAt >= timedOutAt)) {
    const fence = knobs.fence ? ' A fence cannot help a kernel that has not started.' : '';
    return `Frozen: the launch sat in the queue, and nothing in the loop flushed it.${fence} The loop gave up after ${formatMs(timedOutAt)} and synchronised, which does.`;
  }
  if (timedOutAt !== null) {
    return knobs.returnsEarly && knobs.endsOn === 'counter' && firstUpdateAt !== null
      ? `The kernel returned at ${done} of ${total}, and the loop waited for a count that never came. End it on the event.`
      : `The kernel started after ${formatMs(submittedAt)}, but had not been seen to end at the time-out.`;
  }
  if (endedAt === null) return null;
  if (lane.lane === 'direct') return 'The launch was submitted at once, so the count moved.';
  if (knobs.flush !== 'none')
    return `${FLUSH_CALLS[knobs.flush]} flushed the queue, so the count moved.`;
  return `This driver did not hold the launch: it started after ${formatMs(submittedAt)}, with no flush. Other drivers and settings do.`;
}

export interface CodeLine {
  text: string;
  /** It is not in the frozen lane's code. */
  differs: boolean;
}

export function laneCode({ flush, endsOn, pollMs, fence, returnsEarly }: Knobs): CodeLine[] {
  const query = flush === 'stream' ? 'cudaStreamQuery(0)' : 'cudaEventQuery(event)';
  const lines: [text: string, shown: boolean, differs: boolean][] = [
    ['// the kernel, in each step i:', true, false],
    [`if (i == ${EARLY_STEPS}) return;`, returnsEarly, false],
    ['*count = i + 1;', true, false],
    ['__threadfence_system();', fence, false],
    ['// the host:', true, false],
    ['kernel<<<1, 1>>>(count);', true, false],
    ['cudaEventRecord(event);', flush === 'event', true],
    ['while (*count < total) {', endsOn === 'counter', false],
    [`while (${query}) {`, endsOn === 'event', true],
    [`  ${query};`, flush !== 'none' && endsOn === 'counter', true],
    [`  draw(*count); sleep_ms(${pollMs});`, true, false],
    ['}', true, false],
  ];
  return lines.filter(([, shown]) => shown).map(([text, , differs]) => ({ text, differs }));
}

/** The seconds that an axis needs to hold all these lanes. */
export function axisSeconds(lanes: Lane[]): number {
  return Math.ceil(Math.max(2.6, ...lanes.map(({ t }) => t)) * 5) / 5;
}
