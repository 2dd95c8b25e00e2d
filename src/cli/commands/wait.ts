import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { allProblems } from '../../core/contracts/runs-update.ts';
import { plainText } from '../../core/log/text.ts';
import { LAST_CALL_MS } from '../../core/folding/absent-ranks.ts';
import { LATEST_JOIN_MS } from '../../core/folding/launches.ts';
import { presentIdOf } from '../../core/snapshot/lookup.ts';
import { isJobRow, type Snapshot } from '../../core/snapshot/snapshot.ts';
import { hasEnded } from '../../core/verdict/state.ts';
import type { Monitor } from '../../monitor/monitor.ts';
import { UserError } from '../../system/user-error.ts';
import { EXIT, exitCodeOf } from '../exit-codes.ts';
import { addUnattendedOptions, webhookOf, type UnattendedOptions } from '../options/unattended.ts';
import { JobView } from '../job-view.ts';
import { Supervisor } from '../supervisor.ts';
import { openRun } from '../open-run.ts';
import { idArgument, jsonOption } from '../options/common.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../options/places.ts';
import { errorLines, plainLine, warningLines } from '../terminal/run-text.ts';

const POLL_MS = 50;
/** How long to wait for the log to appear, since a script may have only just started the job. */
const APPEARANCE_MS = 2000;
/** How long a run must stay lost before `wait` believes it: its writer may only be delayed. */
const LOST_CONFIRMED_MS = 2000;

export function waitCommand(): Command {
  const command = new Command('wait')
    .description('wait for a run to end, and exit with its outcome')
    .addArgument(idArgument())
    .option(
      '--stall',
      'also stop waiting, with exit code 3, if the run stalls (ignored with --kill-on-stall)',
    )
    .addOption(jsonOption())
    .addHelpText('after', '\nA lost run exits 1. One that is only suspended is waited for.')
    .action(wait);
  return addPlaceOptions(addUnattendedOptions(command));
}

async function wait(
  name: string,
  options: PlacesOptions & UnattendedOptions & { stall?: boolean },
  command: Command,
): Promise<void> {
  const warn = (message: string): void => console.error(`warpwatch: ${plainText(message, 4000)}`);
  const webhook = webhookOf(options, command, warn);
  const places = placesOf(options, command);
  const { monitor, id: firstId } = await openRun(name, places, { waitMs: APPEARANCE_MS });
  let id = firstId;
  const job = new JobView(() => places);
  const supervisor = new Supervisor(
    options,
    webhook,
    {
      dir: monitor.dir,
      snapshot: () => monitor.snapshot(id),
      ranks: () => monitor.ranksOf(id),
      readOtherRanks: async () => (isJobRow(monitor.snapshot(id)) ? [] : job.read(id)),
      why: () => monitor.why(id),
      stop: () => monitor.stop(id),
    },
    warn,
  );
  let lastAliveAt = performance.now();
  let printed = delaysOf(monitor, null); // openRun has printed these
  const isOver = (run: Snapshot): boolean => {
    const { state } = run;
    supervisor.update(run);
    if (supervisor.stoppedTheRun) return true;
    if (state !== 'lost') lastAliveAt = performance.now();
    if (performance.now() - lastAliveAt > LOST_CONFIRMED_MS) return true;
    return hasEnded(state) || (state === 'stalled' && !!options.stall && !options.killOnStall);
  };
  try {
    await monitor.follow();
    let run = monitor.snapshot(id);
    for (; !isOver(run); run = monitor.snapshot(id)) {
      const delays = delaysOf(monitor, run);
      for (const delay of delays)
        if (!printed.includes(delay)) console.error(`warpwatch: ${delay}`);
      printed = delays;
      await sleep(POLL_MS);
      if (!isJobRow(run)) id = presentIdOf(run, monitor.snapshots());
      if (!monitor.has(id)) {
        throw new UserError(`The log of run ${id} was removed before the run had ended.`);
      }
    }
    if (supervisor.stoppedTheRun) run = await supervisor.stopped().then(() => monitor.snapshot(id));
    console.log(options.json ? JSON.stringify(run) : plainLine(run));
    const caveats = isJobRow(run) ? run.notes : [];
    for (const line of [...errorLines(run), ...caveats, ...warningLines(run)]) console.error(line);
    await supervisor.close(run);
    process.exitCode = supervisor.stoppedTheRun ? EXIT.stalled : exitCodeOf(run.state);
  } finally {
    await Promise.all([monitor.close(), job.close()]);
  }
}

/** Messages on what else `wait` is waiting for: unreachable hosts or folders, and missing ranks. */
function delaysOf(monitor: Monitor, run: Snapshot | null): string[] {
  const places = allProblems({ problems: monitor.problems(), hosts: monitor.hosts() })
    .filter(({ isPlace }) => isPlace)
    .map(({ path, message }) => `${path}: ${message}`);
  if (!run?.ranks?.awaited || run.ranks.straggler) return places;
  const { reporting, count } = run.ranks;
  const deadline = `${LATEST_JOIN_MS / 60_000} minutes after the job’s start, and ${LAST_CALL_MS / 1000} s after the last rank’s end`;
  return [
    ...places,
    `${reporting} of the job’s ${count} ranks have ended, and the others have not reported. They are awaited until ${deadline}. If they never open a run, wait for a rank by its own id.`,
  ];
}
