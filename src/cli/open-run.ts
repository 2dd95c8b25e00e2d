import { allProblems } from '../core/contracts/runs-update.ts';
import { FOLDED_PREFIX } from '../core/snapshot/folding.ts';
import { Monitor } from '../monitor/monitor.ts';
import { UserError } from '../system/user-error.ts';
import type { Where } from './place-options.ts';

/** A monitor that has read the one run, or the job of ranks, which `idOrPrefix` names. */
export async function openRun(
  idOrPrefix: string,
  where: Where,
): Promise<{ monitor: Monitor; id: string }> {
  const wanted = idOrPrefix.trim();
  if (wanted === '') throw new UserError('The id is empty. "warpwatch list" shows the ids.');
  const fold = wanted.startsWith(FOLDED_PREFIX);
  const only = (stem: string): boolean =>
    fold || stem.startsWith(wanted) || wanted.startsWith(`${stem}@`);
  const monitor = new Monitor({ ...where, only, fold });
  await monitor.read();
  const present = monitor.present();
  const ids = present.runs.map(({ id }) => id).filter((id) => id.startsWith(wanted));
  const exact = ids.includes(wanted) ? [wanted] : ids.filter((id) => id.startsWith(`${wanted}@`));
  const [id, ...others] = exact.length > 0 ? exact : ids;
  if (id !== undefined && others.length === 0) return { monitor, id };

  const [problem] = allProblems(present);
  await monitor.close();
  if (ids.length > 1) {
    const examples = ids.slice(0, 5).join(', ');
    throw new UserError(
      `${ids.length} runs begin with ${wanted} (${examples}). Give more of the id.`,
    );
  }
  if (problem) throw new UserError(`${problem.path}: ${problem.message}`);
  const places = [monitor.dir, ...where.folders, ...where.hosts.map(({ name }) => name)].join(', ');
  const advice =
    wanted.includes('@') && where.hosts.length + where.folders.length === 0
      ? 'It is in another place: add its --host or --also, or do this there.'
      : '"warpwatch list" shows the ids.';
  throw new UserError(`There is no run ${wanted} in ${places}. ${advice}`);
}
