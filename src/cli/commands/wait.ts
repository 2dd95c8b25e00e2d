import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { hasEnded } from '../../core/verdict/state.ts';
import { UserError } from '../../system/user-error.ts';
import { exitCodeOf } from '../exit-codes.ts';
import { openRun } from '../open-run.ts';
import { idArgument, jsonOption, type CommonOptions } from '../options.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../place-options.ts';
import { errorLines, plainLine } from '../terminal/run-text.ts';

const LOOK_MS = 50;
/** A writer that was only held up gets this long to come back. */
const LOST_CONFIRMED_MS = 2000;

export function waitCommand(): Command {
  const command = new Command('wait')
    .description('wait for a run to end, and exit with its outcome')
    .addArgument(idArgument())
    .option('--stall', 'also stop waiting, with exit code 3, if the run stalls')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      '\nA lost run exits 1. One whose process is only suspended is waited for.',
    )
    .action(wait);
  return addPlaceOptions(command);
}

async function wait(
  name: string,
  options: CommonOptions & PlacesOptions & { stall?: boolean },
  command: Command,
): Promise<void> {
  const { monitor, id } = await openRun(name, placesOf(options, command));
  let heardAt = performance.now();
  const isOver = ({ state, canForceStop }: Snapshot): boolean => {
    if (state !== 'lost' || canForceStop) heardAt = performance.now();
    if (performance.now() - heardAt > LOST_CONFIRMED_MS) return true;
    return hasEnded(state) || (state === 'stalled' && !!options.stall);
  };
  try {
    await monitor.follow();
    let run = monitor.snapshot(id);
    for (; !isOver(run); run = monitor.snapshot(id)) {
      await sleep(LOOK_MS);
      if (!monitor.has(id)) {
        throw new UserError(`The log of run ${id} was removed before the run had ended.`);
      }
    }
    console.log(options.json ? JSON.stringify(run) : plainLine(run));
    for (const line of errorLines(run)) console.error(line);
    process.exitCode = exitCodeOf(run.state);
  } finally {
    await monitor.close();
  }
}
