/** What can be done with a run, so that nothing else is offered. */
import type { HostStatus } from '../contracts/hosts.ts';
import { isLive } from '../verdict/state.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';

export const isOnHost = ({ place }: Snapshot, hosts: HostStatus[]): boolean =>
  hosts.some(({ name }) => name === place);

/** Null if it can be. */
export function whyNotDeletable(run: Snapshot, hosts: HostStatus[]): string | null {
  if (isOnHost(run, hosts)) return `“${run.name}” is on ${run.place}. Delete its log there.`;
  return isLive(run.state) || run.canForceStop
    ? `“${run.name}” has not ended. Stop it first.`
    : null;
}

export const cancelQuestion = (name: string): Record<'message' | 'detail' | 'action', string> => ({
  message: `Cancel “${name}”?`,
  detail: 'Its program is asked to stop, and cannot be resumed from here.',
  action: 'Cancel the run',
});
