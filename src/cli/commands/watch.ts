import { Command } from 'commander';
import { Monitor } from '../../monitor/monitor.ts';
import { relayTo } from '../../outputs/relay.ts';
import { EXIT } from '../exit-codes.ts';
import { addNotifyOption, webhookOf, type NightOptions } from '../night-options.ts';
import { jsonOption } from '../options.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../place-options.ts';
import { addRankOptions, folds, withoutFolded, type RankOptions } from '../rank-options.ts';
import { canRedraw } from '../terminal/screen.ts';
import { WatchLines } from '../terminal/watch-lines.ts';
import { WatchTable } from '../terminal/watch-table.ts';

const REDRAW_MS = 100;

export function watchCommand(): Command {
  const command = new Command('watch')
    .description('follow every run: a live table, or a few plain lines when piped')
    .addOption(jsonOption())
    .addHelpText('after', '\nCtrl+C leaves the view. The runs go on.')
    .action(watch);
  return addRankOptions(addPlaceOptions(addNotifyOption(command)));
}

async function watch(
  options: PlacesOptions & RankOptions & NightOptions,
  command: Command,
): Promise<void> {
  const { json = false } = options;
  const { stdout, stderr } = process;
  const webhook = webhookOf(options, command, (message) => console.error(`warpwatch: ${message}`));
  const monitor = new Monitor({ ...placesOf(options, command), fold: folds(options) });
  const left = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const table = !json && canRedraw(stdout) ? new WatchTable(stdout, monitor.dir) : null;
  const view = table ?? new WatchLines(stdout, stderr, json);

  if (monitor.hosts().length > 0 && stderr.isTTY) console.error('Connecting…');
  await Promise.race([monitor.read(), left]);
  view.begin(withoutFolded(monitor.present(), options));
  monitor.on('update', (update) => view.take(withoutFolded(update, options)));
  if (webhook) {
    const relay = relayTo(() => webhook);
    relay(monitor.present());
    monitor.on('update', relay);
  }
  const redrawing = table ? setInterval(() => table.draw(), REDRAW_MS) : undefined;
  stdout.on('resize', () => table?.drawAfresh());
  await monitor.follow();

  await left;
  clearInterval(redrawing);
  await monitor.close();
  await webhook?.close();
  process.exitCode = EXIT.done;
}
