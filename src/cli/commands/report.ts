import { Command } from 'commander';
import { openRun } from '../open-run.ts';
import { idArgument } from '../options/common.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../options/places.ts';

export function reportCommand(): Command {
  const command = new Command('report')
    .description('print a run as one HTML file, which opens offline in any browser')
    .addArgument(idArgument())
    .addHelpText('after', '\nSend it to a file: warpwatch report <id> > run.html')
    .action(report);
  return addPlaceOptions(command);
}

async function report(name: string, options: PlacesOptions, command: Command): Promise<void> {
  if (process.stdout.isTTY)
    command.error(
      'error: a report is a web page, so send it to a file: add > run.html. "warpwatch show" is for the terminal',
    );
  const { monitor, id } = await openRun(name, placesOf(options, command), { withInner: true });
  process.stdout.write(await monitor.report(id).finally(() => monitor.close()));
}
