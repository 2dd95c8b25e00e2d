import { Command } from 'commander';
import { familiesOf } from '../../core/listing/arrangement.ts';
import { openRun } from '../open-run.ts';
import { idArgument, jsonOption } from '../options/common.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../options/places.ts';
import { showLines } from '../terminal/show-text.ts';

export function showCommand(): Command {
  const command = new Command('show')
    .description('show one run in full: its outcome, small charts, ranks, and stuck and idle lines')
    .addArgument(idArgument())
    .addOption(jsonOption())
    .action(show);
  return addPlaceOptions(command);
}

async function show(name: string, options: PlacesOptions, command: Command): Promise<void> {
  const { monitor, id } = await openRun(name, placesOf(options, command), { withInner: true });
  try {
    const why = await monitor.bestWhy(id);
    const [run, detail] = [monitor.snapshot(id), await monitor.detail(id)];
    const inside = familiesOf(monitor.snapshots()).get(id) ?? [];
    console.log(
      options.json
        ? JSON.stringify({ ...run, why })
        : showLines({ run, detail, why, inside }, process.stdout).join('\n'),
    );
  } finally {
    await monitor.close();
  }
}
