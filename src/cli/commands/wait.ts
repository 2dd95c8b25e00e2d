import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { allProblems } from '../../core/contracts/runs-update.ts';
import { plainText } from '../../core/log/text.ts';
import { LAST_CALL_MS } from '../../core/snapshot/absent-ranks.ts';
import { LATEST_JOIN_MS } from '../../core/snapshot/launches.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { hasEnded } from '../../core/verdict/state.ts';
import type { Monitor } from '../../monitor/monitor.ts';
import { UserError } from '../../system/user-error.ts';
import { EXIT, exitCodeOf } from '../exit-codes.ts';
import { addNightOptions, webhookOf, type NightOptions } from '../night-options.ts';
import { NightWatch } from '../night-watch.ts';
import { openRun } from '../open-run.ts';
import { idArgument, jsonOption, type CommonOptions } from '../options.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../place-options.ts';
import { errorLines, plainLine, warningLines } from '../terminal/run-text.ts';

const LOOK_MS = 50;
/** For a script that has only just started the job. */
const APPEARANCE_MS = 2000;
/** A writer that was only held up gets this long to come back. */
const LOST_CONFIRMED_MS = 2000;

export function waitCommand(): Command {
  const command = new Command('wait')
    .description('wait for a run to end, and exit with its outcome')
    .addArgument(idArgument())
    .option('--stall', 'also stop waiting, with exit code 3, if the run stalls')
    .addOption(jsonOption())
    .addHelpText('after', '\nA lost run exits 1. One that is only suspended is waited for.')
    .action(wait);
  return addPlaceOptions(addNightOptions(command));
}

async function wait(
  name: string,
  options: CommonOptions & PlacesOptions & NightOptions & { stall?: boolean },
  command: Command,
): Promise<void> {
  const warn = (message: string): void => console.error(`warpwatch: ${plainText(message, 4000)}`);
  const webhook = webhookOf(options, command, warn);
  const { monitor, id } = await openRun(name, placesOf(options, command), {
    patienceMs: APPEARANCE_MS,
  });
  const nightWatch = new NightWatch(
    options,
    webhook,
    {
      dir: monitor.dir,
      snapshot: () => monitor.snapshot(id),
      why: () => monitor.why(id),
      stop: () => monitor.stop(id),
    },
    warn,
  );
  let heardAt = performance.now();
  let said = delaysOf(monitor, null); // opening the run has said these
  const isOver = (run: Snapshot): boolean => {
    const { state } = run;
    nightWatch.take(run);
    if (nightWatch.hasStopped) return true;
    if (state !== 'lost') heardAt = performance.now();
    if (performance.now() - heardAt > LOST_CONFIRMED_MS) return true;
    return hasEnded(state) || (state === 'stalled' && !!options.stall && !options.killOnStall);
  };
  try {
    await monitor.follow();
    let run = monitor.snapshot(id);
    for (; !isOver(run); run = monitor.snapshot(id)) {
      const delays = delaysOf(monitor, run);
      for (const delay of delays) if (!said.includes(delay)) console.error(`warpwatch: ${delay}`);
      said = delays;
      await sleep(LOOK_MS);
      if (!monitor.has(id)) {
        throw new UserError(`The log of run ${id} was removed before the run had ended.`);
      }
    }
    if (nightWatch.hasStopped) run = await nightWatch.stopped().then(() => monitor.snapshot(id));
    console.log(options.json ? JSON.stringify(run) : plainLine(run));
    const caveats = run.ranks ? run.notes : [];
    for (const line of [...errorLines(run), ...caveats, ...warningLines(run)]) console.error(line);
    await nightWatch.close(run);
    process.exitCode = nightWatch.hasStopped ? EXIT.stalled : exitCodeOf(run.state);
  } finally {
    await monitor.close();
  }
}

/** What keeps it waiting, other than the work itself. */
function delaysOf(monitor: Monitor, run: Snapshot | null): string[] {
  const places = allProblems({ problems: monitor.problems(), hosts: monitor.hosts() })
    .filter(({ isPlace }) => isPlace)
    .map(({ path, message }) => `${path}: ${message}`);
  if (!run?.ranks?.awaited || run.ranks.straggler) return places;
  const { reporting, count } = run.ranks;
  const patience = `${LATEST_JOIN_MS / 60_000} minutes after the job’s start, and ${LAST_CALL_MS / 1000} s after the last rank’s end`;
  return [
    ...places,
    `${reporting} of the job’s ${count} ranks have ended, and the others have not reported. They are awaited until ${patience}. If they never open a run, wait for a rank by its own id.`,
  ];
}
