import { Command } from 'commander';
import type { RunsUpdate } from '../../core/contracts/runs-update.ts';
import { isJobRow } from '../../core/snapshot/snapshot.ts';
import { Monitor } from '../../monitor/monitor.ts';
import { relayTo } from '../../outputs/relay.ts';
import { EXIT } from '../exit-codes.ts';
import { addNotifyOption, webhookOf, type UnattendedOptions } from '../options/unattended.ts';
import { jsonOption, ranksOption } from '../options/common.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../options/places.ts';
import { canRedraw } from '../terminal/screen.ts';
import { WatchLines } from '../terminal/watch-lines.ts';
import { WatchTable } from '../terminal/watch-table.ts';

const REDRAW_MS = 100;

export function watchCommand(): Command {
  const command = new Command('watch')
    .description('follow every run: a live table, or a few plain lines when piped')
    .addOption(ranksOption())
    .addOption(jsonOption())
    .addHelpText('after', '\nCtrl+C leaves the view. The runs go on.')
    .action(watch);
  return addPlaceOptions(addNotifyOption(command));
}

async function watch(options: PlacesOptions & UnattendedOptions, command: Command): Promise<void> {
  const { json = false, ranks } = options;
  const { stdout, stderr } = process;
  const webhook = webhookOf(options, command, (message) => console.error(`warpwatch: ${message}`));
  const monitor = new Monitor({ ...placesOf(options, command), fold: true });
  const rowsOf = ranks ? withoutJobRows : topLevelOnly;
  const interrupted = new Promise((resolve) =>
    process.on('SIGINT', resolve).on('SIGTERM', resolve),
  );
  const table = !json && canRedraw(stdout) ? new WatchTable(stdout, monitor.dir) : null;
  const view = table ?? new WatchLines(stdout, stderr, json);

  if (monitor.hosts().length > 0 && stderr.isTTY) console.error('Connecting…');
  await Promise.race([monitor.read(), interrupted]);
  view.begin(rowsOf(monitor.present()));
  monitor.on('update', (update) => view.take(rowsOf(update)));
  if (webhook) {
    const relay = relayTo(webhook);
    relay(monitor.present());
    monitor.on('update', relay);
  }
  const redrawing = table ? setInterval(() => table.draw(), REDRAW_MS) : undefined;
  stdout.on('resize', () => table?.drawAfresh());
  await monitor.follow();

  await interrupted;
  clearInterval(redrawing);
  await monitor.close();
  await webhook?.close();
  process.exitCode = EXIT.done;
}

function withoutJobRows(update: RunsUpdate): RunsUpdate {
  return { ...update, runs: update.runs.filter((run) => !isJobRow(run)) };
}

/** Takes ranks and nested loops out of the view. A rank may have had a row before its job did. */
function topLevelOnly(update: RunsUpdate): RunsUpdate {
  const folded = update.runs.filter(({ foldedInto }) => foldedInto).map(({ id }) => id);
  const runs = update.runs.filter(({ foldedInto }) => !foldedInto);
  return { ...update, runs, removed: [...update.removed, ...folded] };
}
