import { Command } from 'commander';
import { allProblems } from '../../core/contracts/runs-update.ts';
import { matches } from '../../core/listing/filter.ts';
import { plainText } from '../../core/log/text.ts';
import { isJobRow, type Snapshot } from '../../core/snapshot/snapshot.ts';
import { formatError } from '../../core/words/format.ts';
import { formatLastSeen } from '../../core/words/stillness.ts';
import { Monitor } from '../../monitor/monitor.ts';
import { EXIT } from '../exit-codes.ts';
import { addFilterOptions, filterOf, type FilterOptions } from '../options/filters.ts';
import { jsonOption, ranksOption } from '../options/common.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../options/places.ts';
import { runTable } from '../terminal/run-table.ts';
import { rankLines, remarkLines, warningLines } from '../terminal/run-text.ts';

const EXPLAINED_RUNS = 5;

export function listCommand(): Command {
  const command = new Command('list')
    .description('show every run once, newest first')
    .addOption(ranksOption())
    .addOption(jsonOption())
    .action(list);
  return addPlaceOptions(addFilterOptions(command));
}

async function list(options: PlacesOptions & FilterOptions, command: Command): Promise<void> {
  const { json, ranks } = options;
  const where = placesOf(options, command);
  const filter = filterOf(options, where, command);
  const monitor = new Monitor({ ...where, fold: true, blocking: true });
  await monitor.read();
  const present = monitor.present();
  const rows = ranks ? present.runs.filter((run) => !isJobRow(run)) : topLevelRows(present.runs);
  const [runs, problems] = [rows.filter((run) => matches(run, filter)), allProblems(present)];
  await monitor.close();

  if (runs.length > 0) {
    // A job says once what all its ranks would say.
    const byId = new Map(present.runs.map((run) => [run.id, run]));
    const told = [
      ...new Set(runs.map((run) => (run.rank && byId.get(run.foldedInto ?? '')) || run)),
    ];
    const lines = json
      ? runs.map((run) => JSON.stringify(run))
      : [
          ...runTable(process.stdout, runs, { showStart: true }),
          ...remarkLines(told),
          ...failureLines(runs),
          ...(ranks ? groupLines(told) : []),
        ];
    process.stdout.write(`${lines.join('\n')}\n`);
  } else if (rows.length > 0) {
    console.error(
      `No run matches. Without the filters there ${rows.length === 1 ? 'is 1' : `are ${rows.length}`}.`,
    );
  } else if (problems.length === 0) {
    console.error(`No runs in ${monitor.dir}. Start one with "warpwatch run photons".`);
  }
  for (const line of logWarningLines(runs)) console.error(`warpwatch: ${line}`);
  for (const { path, message } of problems) console.error(`warpwatch: ${path}: ${message}`);
  if (problems.some(({ isPlace }) => isPlace)) process.exitCode = EXIT.failed;
}

/** Leaves out ranks and nested loops, except a loop whose outer run has been deleted. */
function topLevelRows(runs: Snapshot[]): Snapshot[] {
  const ids = new Set(runs.map(({ id }) => id));
  return runs.filter(({ foldedInto }) => !ids.has(foldedInto ?? ''));
}

function groupLines(runs: Snapshot[]): string[] {
  return runs
    .slice(0, EXPLAINED_RUNS)
    .flatMap(({ id, name, ranks }) =>
      ranks ? [`The ranks of ${name} [${plainText(id, 64)}]:`, ...rankLines(ranks)] : [],
    );
}

function logWarningLines(runs: Snapshot[]): string[] {
  const withWarnings = runs.filter(({ warnings }) => warnings.length > 0);
  const lines = withWarnings.slice(0, EXPLAINED_RUNS).flatMap(warningLines);
  const more = withWarnings.length - EXPLAINED_RUNS;
  return more > 0
    ? [...lines, `Older runs with such lines: ${more}. See "warnings" in --json.`]
    : lines;
}

/** The errors of the newest runs only, since the user has probably come for one of those. */
function failureLines(runs: Snapshot[]): string[] {
  return runs
    .slice(0, EXPLAINED_RUNS)
    .flatMap((run) =>
      [run.error && formatError(run.error), run.state !== 'cancelled' && formatLastSeen(run)]
        .filter(Boolean)
        .map((words) => `${run.name}: ${words}`),
    );
}
