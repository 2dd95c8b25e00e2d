/** How numbers read, in the window and the terminal alike. */
import { clamp } from '../clamp.ts';
import type { JsonCount } from '../log/count.ts';
import type { RunError } from '../log/schema.ts';
import { countOf, type Progress } from '../snapshot/progress.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';

export const UNKNOWN = '–';

const THREE_DIGITS = { minimumSignificantDigits: 3, maximumSignificantDigits: 3 };
let threeDigits: Intl.NumberFormat | undefined; // slow to make
const PREFIXES = ['', 'k', 'M', 'G', 'T', 'P', 'E'];

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A sentence, as a clause within another. */
export const asClause = (text: string): string => text.charAt(0).toLowerCase() + text.slice(1);

export function formatCount(count: JsonCount | bigint | null): string {
  if (count === null) return UNKNOWN;
  // Not toLocaleString: its first call takes 15 ms, and would fall just as a run is cancelled.
  return String(BigInt(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** "1,600 of 4,000 steps". */
export function formatCounts(run: Snapshot): string {
  const { done, total, unit } = countOf(run);
  if (done === null) return UNKNOWN;
  const isClock = !!run.progress && unit === 'seconds';
  const format = (count: JsonCount): string =>
    isClock
      ? formatDuration(Number(count))
      : Number(count) % 1
        ? formatResult(count)
        : formatCount(count);
  const counts = format(done) + (total === null ? '' : ` of ${format(total)}`);
  if (run.progress && unit === '%') return `${done}%`;
  return unit && !isClock ? `${counts} ${unit}` : counts;
}

/** A command's own count that is only a part of the job says which. */
export function formatProgress(run: Snapshot): string {
  const part = run.percent === null && formatPart(run.progress, run.progress?.unit !== '%');
  return part ? `${part}, ${formatCounts(run)}` : formatCounts(run);
}

/** "round 3, 40%", for a count that is not the whole job's. */
export function formatPart(progress: Progress | null, withPercent = true): string {
  if (!progress || progress.scope === 'job') return '';
  const { scope, round, name, percent } = progress;
  const part = scope === 'round' ? `round ${round}` : name;
  return withPercent && percent !== null ? `${part}, ${percent}%` : (part ?? '');
}

/** Where it is in its count: "epoch 3 of 10", and what it counts meanwhile. */
export function formatStage({ progress }: Snapshot): string {
  const { epoch, epochs, beside } = progress ?? {};
  const share = beside?.percent != null && formatPercent(beside.percent);
  return [
    epoch && `epoch ${epoch}${epochs ? ` of ${epochs}` : ''}`,
    beside && `now ${[beside.name ?? 'another bar', share].filter(Boolean).join(' ')}`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** The time left of a count that is not the whole job's. */
export function formatPartLeft({ progress }: Snapshot): string {
  if (!progress || progress.scope === 'job' || progress.etaSeconds === null) return '';
  return `${formatEta(progress.etaSeconds)} left in this ${progress.scope}`;
}

export function formatPercent(percent: number | null): string {
  return percent === null ? UNKNOWN : `${percent}%`;
}

/** Three digits and an SI prefix, so that the width holds still: 12.3k. */
export function formatCompact(value: number): string {
  if (value === 0) return '0';
  const rounded = Number(value.toPrecision(3));
  const power = clamp(Math.floor(Math.log10(rounded) / 3), 0, PREFIXES.length - 1);
  threeDigits ??= new Intl.NumberFormat('en-US', THREE_DIGITS);
  return threeDigits.format(rounded / 1000 ** power) + (PREFIXES[power] ?? '');
}

export const formatRateOf = (run: Snapshot): string => formatRate(countOf(run).rate);

export function formatRate(perSecond: number | null): string {
  if (perSecond === null) return UNKNOWN;
  if (perSecond === 0 || perSecond >= 0.1) return `${formatCompact(perSecond)}/s`;
  if (perSecond * 60 >= 0.1) return `${formatCompact(perSecond * 60)}/min`;
  return `${formatCompact(perSecond * 3600)}/h`;
}

/** 0:07, 12:34, 1h 02m, 2d 04h. Hours with colons would read as a time of day. */
export function formatDuration(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  const whole = Math.floor(seconds);
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);
  const days = Math.floor(hours / 24);
  const two = (value: number): string => String(value).padStart(2, '0');
  if (days > 999) return '>999d';
  if (days > 0) return `${days}d ${two(hours % 24)}h`;
  if (hours > 0) return `${hours}h ${two(minutes % 60)}m`;
  return `${minutes}:${two(whole % 60)}`;
}

/** Rounded up: 0:00 would say that the run has ended. */
export function formatEta(seconds: number | null): string {
  return formatDuration(seconds === null ? null : Math.ceil(seconds));
}

export function formatBytes(bytes: number | null): string {
  if (bytes === null) return UNKNOWN;
  if (bytes > 0 && bytes < 2 ** 20)
    return bytes < 1024 ? `${bytes} B` : `${Math.round(bytes / 1024)} KiB`;
  const gibibytes = bytes / 2 ** 30;
  if (gibibytes < 1) return `${Math.round(gibibytes * 1024)} MiB`;
  return `${gibibytes.toFixed(gibibytes < 10 ? 1 : 0)} GiB`;
}

/** JSON carries an integer past 2^53 as a string. */
const isLongInteger = (text: string): boolean =>
  /^-?[1-9]\d+$/.test(text) && !Number.isSafeInteger(Number(text));

export function formatResult(value: number | string | null): string {
  if (typeof value === 'string' && isLongInteger(value)) return formatCount(value);
  if (typeof value !== 'number') return value ?? UNKNOWN;
  if (Number.isInteger(value)) return value.toLocaleString('en-US');
  const rounded = Number(value.toPrecision(6));
  return Math.abs(value) < 1e-3 ? rounded.toExponential() : String(rounded);
}

export const shortGpuName = (name: string): string => name.replace(/^NVIDIA (GeForce )?/, '');

export function formatDevice({ backend, device }: Snapshot): string {
  if (backend === 'cpu') return 'CPU';
  return device ? shortGpuName(device) : backend === 'cuda' ? 'GPU' : (backend ?? UNKNOWN);
}

export function formatError({ name, code, message }: RunError): string {
  const title = code === null ? name : `${name} (${code})`;
  return message ? `${title}: ${message}` : title;
}

/** These say only how a process ended, and not why. */
const SAYS_NO_CAUSE = /^(Exit code \d+|NotStarted|RunnerCrashed|Failed)$/;
const FROM_A_SHELL: Record<string, string> = {
  'Exit code 126': 'A command could not be run (exit code 126)',
  'Exit code 127': 'A command was not found (exit code 127)',
};

/** As `formatError`, but it begins with the cause. */
export function formatCause(error: RunError): string {
  if (!SAYS_NO_CAUSE.test(error.name)) return formatError(error);
  return error.message || (FROM_A_SHELL[error.name] ?? error.name);
}

/** What errors of one kind have in common: a Python exception's type, or else their name. */
export const kindOfError = (error: RunError): string =>
  /^[\w.]+(Error|Exception|Interrupt|Exit)\b/.exec(formatCause(error))?.[0] ?? error.name;

/** The percentage, or the count itself where there is no total. */
export function formatAmount(run: Snapshot): string {
  const [{ percent }, { done }] = [run, countOf(run)];
  // A bare count of a round would pass for a percentage.
  if (percent !== null || done === null || run.progress?.total) return formatPercent(percent);
  return Number(done) < 1000
    ? String(Number(Number(done).toPrecision(3)))
    : formatCompact(Number(done));
}

/** "1:50 to 2:10", where the two ends differ. */
export function formatEtaRange({ etaLowSeconds, etaHighSeconds }: Snapshot): string | null {
  const [low, high] = [formatDuration(etaLowSeconds), formatEta(etaHighSeconds)];
  return low === high ? null : `${low} to ${high}`;
}

/** In the user's own time zone and manner. */
export function formatMoment(instant: string | null): string | null {
  const style = { dateStyle: 'medium', timeStyle: 'medium' } as const;
  return instant && new Date(instant).toLocaleString(undefined, style);
}
