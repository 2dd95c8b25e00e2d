import { Command } from 'commander';
import { allProblems } from '../../core/contracts/runs-update.ts';
import { matches } from '../../core/listing/filter.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import { formatError } from '../../core/words/format.ts';
import { Monitor } from '../../monitor/monitor.ts';
import { EXIT } from '../exit-codes.ts';
import { addFilterOptions, filterOf, type FilterOptions } from '../filter-options.ts';
import { jsonOption } from '../options.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../place-options.ts';
import { addRankOptions, folds, type RankOptions } from '../rank-options.ts';
import { runTable } from '../terminal/run-table.ts';
import { remarkLines, warningLines } from '../terminal/run-text.ts';

const EXPLAINED_RUNS = 5;

export function listCommand(): Command {
  const command = new Command('list')
    .description('show every run once, newest first')
    .addOption(jsonOption())
    .action(list);
  return addRankOptions(addPlaceOptions(addFilterOptions(command)));
}

async function list(
  options: PlacesOptions & RankOptions & FilterOptions,
  command: Command,
): Promise<void> {
  const { json } = options;
  const where = placesOf(options, command);
  const filter = filterOf(options, where, command);
  const monitor = new Monitor({ ...where, fold: folds(options), blocking: true });
  await monitor.read();
  const present = monitor.present();
  const rows = folds(options) ? ownRows(present.runs) : present.runs;
  const [runs, problems] = [rows.filter((run) => matches(run, filter)), allProblems(present)];
  await monitor.close();

  if (runs.length > 0) {
    const lines = json
      ? runs.map((run) => JSON.stringify(run))
      : [
          ...runTable(process.stdout, runs, { showStart: true }),
          ...remarkLines(runs),
          ...failureLines(runs),
        ];
    process.stdout.write(`${lines.join('\n')}\n`);
  } else if (rows.length > 0) {
    console.error(
      `No run matches. Without the filters there ${rows.length === 1 ? 'is 1' : `are ${rows.length}`}.`,
    );
  } else if (problems.length === 0) {
    console.error(`No runs in ${monitor.dir}. Start one with "warpwatch run photons".`);
  }
  for (const line of flawLines(runs)) console.error(`warpwatch: ${line}`);
  for (const { path, message } of problems) console.error(`warpwatch: ${path}: ${message}`);
  if (problems.some(({ isPlace }) => isPlace)) process.exitCode = EXIT.failed;
}

/** A nested run whose outer one has been deleted has its own. */
function ownRows(runs: Snapshot[]): Snapshot[] {
  const ids = new Set(runs.map(({ id }) => id));
  return runs.filter(({ foldedInto }) => !ids.has(foldedInto ?? ''));
}

function flawLines(runs: Snapshot[]): string[] {
  const flawed = runs.filter(({ warnings }) => warnings.length > 0);
  const lines = flawed.slice(0, EXPLAINED_RUNS).flatMap(warningLines);
  const more = flawed.length - EXPLAINED_RUNS;
  return more > 0
    ? [...lines, `Older runs with such lines: ${more}. See "warnings" in --json.`]
    : lines;
}

/** Of the latest few: the one that the user has come to look at is among them. */
function failureLines(runs: Snapshot[]): string[] {
  return runs
    .slice(0, EXPLAINED_RUNS)
    .flatMap(({ name, error }) => (error ? `${name}: ${formatError(error)}` : []));
}
