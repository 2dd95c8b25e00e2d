import type { Snapshot } from '../snapshot/snapshot.ts';
import type { HostStatus } from './hosts.ts';

/** A file or folder that cannot be shown, and why. */
export interface Problem {
  path: string;
  message: string;
  /** A whole folder or host, and not one log. */
  isPlace?: boolean;
}

/** What has changed since the last update. Apply `removed` first; `problems` and `hosts` are whole lists. */
export interface RunsUpdate {
  runs: Snapshot[];
  removed: string[];
  problems: Problem[];
  hosts: HostStatus[];
}

/** For a view that has no place of its own for hosts. */
export function allProblems({
  problems,
  hosts,
}: Pick<RunsUpdate, 'problems' | 'hosts'>): Problem[] {
  return [
    ...hosts.flatMap(({ name, problem }) =>
      problem ? { path: name, message: problem, isPlace: true } : [],
    ),
    ...problems,
  ];
}
