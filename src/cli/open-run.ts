import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { allProblems } from '../core/contracts/runs-update.ts';
import { FOLDED_PREFIX } from '../core/snapshot/snapshot.ts';
import { attemptIdOf, lookUp, mayMatch } from '../core/snapshot/lookup.ts';
import { Monitor } from '../monitor/monitor.ts';
import { LOG_SUFFIX } from '../system/run-files.ts';
import { UserError } from '../system/user-error.ts';
import type { Places } from './options/places.ts';

const MAX_EXAMPLES = 5;

/**
 * Opens a monitor on the run, or the job of ranks, that `idOrPrefix` names, waiting up to `waitMs`
 * for it to appear. Of several attempts it takes the latest, or fails if `exact` is set.
 * `withInner` reads every log, since only those tell which runs are inside it.
 */
export async function openRun(
  idOrPrefix: string,
  where: Places,
  { exact = false, waitMs = 0, withInner = false } = {},
): Promise<{ monitor: Monitor; id: string }> {
  const wanted = idOrPrefix.trim();
  if (wanted === '') throw new UserError('The id is empty. "warpwatch list" shows the ids.');
  const fold = wanted.startsWith(FOLDED_PREFIX);
  const only = (stem: string): boolean => fold || withInner || mayMatch(wanted, stem);
  const monitor = new Monitor({ ...where, only, fold });
  await monitor.read();
  const keepsWaiting = (until: number): boolean =>
    performance.now() < until && lookUp(wanted, monitor.snapshots()).length === 0;
  for (const until = performance.now() + waitMs; keepsWaiting(until); await monitor.read())
    await sleep(100);
  const present = monitor.present();
  const problems = allProblems(present);
  const matches = lookUp(wanted, present.runs);
  const [attempts = []] = matches;
  const [latest] = attempts;
  if (latest && matches.length === 1 && !(exact && attempts.length > 1)) {
    // The run that the user meant may be in a log or a folder that could not be read.
    for (const { path, message, isPlace } of problems) {
      if (isPlace || !(fold || withInner)) console.error(`warpwatch: ${path}: ${message}`);
    }
    return { monitor, id: latest.id };
  }

  await monitor.close();
  if (matches.length > 1) {
    const ids = matches.flat().map(({ id }) => id);
    const examples = ids.slice(0, MAX_EXAMPLES).join(', ');
    throw new UserError(
      `${ids.length} runs begin with ${wanted} (${examples}). Give more of the id.`,
    );
  }
  if (latest) {
    throw new UserError(
      `${wanted} was started ${attempts.length} times. Name one attempt, of these from the latest back: ${attempts.map(attemptIdOf).join(', ')}.`,
    );
  }
  const problem = problems.find(
    ({ path, isPlace }) => !withInner || isPlace || mayMatch(wanted, basename(path, LOG_SUFFIX)),
  );
  if (problem) throw new UserError(`${problem.path}: ${problem.message}`);
  const places = [monitor.dir, ...where.folders, ...where.hosts.map(({ name }) => name)].join(', ');
  const advice =
    wanted.includes('@') && where.hosts.length + where.folders.length === 0
      ? 'It is in another place: add its --host or --also, or do this there.'
      : '"warpwatch list" shows the ids.';
  throw new UserError(`There is no run ${wanted} in ${places}. ${advice}`);
}
