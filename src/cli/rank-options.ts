/** Whether a list has a row for each rank, or for each job. */
import { Option, type Command } from 'commander';
import type { RunsUpdate } from '../core/contracts/runs-update.ts';

export interface RankOptions {
  json?: boolean;
  ranks?: boolean;
  fold?: boolean;
}

export function addRankOptions(command: Command): Command {
  return command
    .option('--ranks', 'a row for each rank and nested loop (the default with --json)')
    .addOption(
      new Option('--fold', 'a row for each job of ranks (the default otherwise)').conflicts(
        'ranks',
      ),
    );
}

export const folds = ({ json, ranks, fold }: RankOptions): boolean => fold ?? !(json || ranks);

/** Ranks and nested loops. */
export function withoutFolded(update: RunsUpdate, options: RankOptions): RunsUpdate {
  if (!folds(options)) return update;
  const folded = update.runs.filter(({ foldedInto }) => foldedInto).map(({ id }) => id);
  return {
    ...update,
    runs: update.runs.filter(({ foldedInto }) => !foldedInto),
    removed: [...update.removed, ...folded],
  };
}
