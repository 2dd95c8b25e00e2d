/** What a command does on the GPU, in words. */
import type { Activity } from '../../core/snapshot/activity.ts';
import { fractionOf, type Snapshot } from '../../core/snapshot/snapshot.ts';
import { isLive } from '../../core/verdict/state.ts';
import {
  counted,
  formatActivity,
  formatFailure,
  formatGrid,
  formatKernelTime,
  formatUsualTime,
} from '../../core/words/activity.ts';
import {
  formatBytes,
  formatDuration,
  formatEta,
  formatPartLeft,
  formatPercent,
  formatProgress,
  formatStage,
} from '../../core/words/format.ts';
import { formatOutOfMemory } from '../../core/words/memory.ts';
import { formatStillness, formatStillnessInBrief } from '../../core/words/stillness.ts';
import { formatValues } from '../../core/words/values.ts';
import { idleLines } from './idle-text.ts';
import { bar, columnsOf, fit, truncate } from './text-layout.ts';

const MAX_KERNELS = 5;
/** A shorter job with no GPU work is more likely a tool than one to speed up. */
const LEAST_TOLD_SECONDS = 4;
const BAR_WIDTH = 20;

/** The summary that `exec` prints when the command ends. */
export function activityLines(activity: Activity, hasFailed: boolean, width: number): string[] {
  const { summary, hint, copiedBytes, recent, idle, kernels, failures } = activity;
  const isSlownessTold =
    !hasFailed && (activity.verdict === 'worked' || (idle?.seconds ?? 0) >= LEAST_TOLD_SECONDS);
  const slowness = [
    ...(idle && recent?.bottleneck !== 'throttled' ? [] : [recent?.whySlow]),
    ...idleLines(idle, width),
    idle?.summary && idle.startUp,
  ];
  const listed = kernels.slice(0, MAX_KERNELS);
  const widest = Math.max(
    16,
    ...listed.map(({ launches }) => counted(launches, 'launch', 'launches').length),
  );
  const rows = listed.map((kernel) => {
    const launches = fit(counted(kernel.launches, 'launch', 'launches'), widest, 'right');
    return truncate(
      `${fit(formatKernelTime(kernel), 10, 'right')}  ${launches}  ${kernel.label}`,
      Math.min(width, 160),
    );
  });
  return [
    summary + (copiedBytes ? ` It copied ${formatBytes(copiedBytes)}.` : ''),
    ...rows,
    ...[hint, ...(isSlownessTold ? slowness : [])].flatMap((line) => line || []),
    ...failures.flatMap((failure) => [
      formatFailure(failure),
      ...(failure.advice ? [`  ${failure.advice}`] : []),
    ]),
  ];
}

/** The status row of `exec`. Where it is too long, the kernel's name is cut and the figures stay. */
export function statusText(command: Snapshot, kernels: Snapshot[], width: number): string {
  const { activity, elapsedSeconds, stall, quiet } = command;
  const warning = formatOutOfMemory(command.memory);
  const clock = `${formatDuration(elapsedSeconds)}  ${warning ? `${warning}  ` : ''}`;
  const named = (name: string, figures: string): string => {
    const room = Math.max(12, width - columnsOf(clock + figures) - 2);
    return truncate(`${clock}${truncate(name, room)}  ${figures}`, width);
  };
  const counting = kernels.find(({ state }) => isLive(state));
  if (counting) {
    const outlook =
      counting.state === 'stalled'
        ? `stalled: ${formatStillness(counting)}`
        : `ETA ${formatEta(counting.etaSeconds)}`;
    const percent = fit(formatPercent(counting.percent), 4, 'right');
    return named(counting.name, `${bar(fractionOf(counting), BAR_WIDTH)} ${percent}  ${outlook}`);
  }
  const [running] = activity?.running ?? [];
  if (stall || (quiet && !running))
    return truncate(`${clock}${stall ? 'stalled: ' : ''}${formatStillnessInBrief(command)}`, width);
  if (!running && command.percent !== null) {
    const figures = [
      `ETA ${formatEta(command.etaSeconds)}`,
      formatStage(command),
      formatValues(command, 2),
      activity && formatActivity(activity),
    ];
    const percent = fit(formatPercent(command.percent), 4, 'right');
    return truncate(
      `${clock}${bar(fractionOf(command), BAR_WIDTH)} ${percent}  ${figures.filter(Boolean).join('  ')}`,
      width,
    );
  }
  if (!running && command.progress) {
    const figures = [
      formatProgress(command),
      formatPartLeft(command),
      formatStage(command),
      formatValues(command, 2),
    ];
    return truncate(clock + figures.filter(Boolean).join('  '), width);
  }
  if (!running) return truncate(clock + (activity?.summary ?? ''), width);
  const grid = running.grid ? `${formatGrid(running.grid)}, ` : '';
  return named(
    running.label,
    `${grid}running for ${formatDuration(running.ageSeconds)}${formatUsualTime(running)}`,
  );
}
