/** The views' one way to their back end: the main process, `warpwatch serve`, or a report's own data. */
import type { Answer, Argument, Bridge, RequestName } from '../../core/contracts/app-contract.ts';

const bridge = (window as unknown as { warpwatch: Bridge }).warpwatch;

export const { on, reportedAt } = bridge;
export const isReport = reportedAt !== undefined;

/** Whether this back end answers such a request. What it does not, no view offers. */
export const can = (name: RequestName): boolean => bridge.offers?.includes(name) ?? true;

export const now = (): number => reportedAt ?? Date.now();

/** Rejects with a message that is fit to show. */
export async function request<K extends RequestName>(
  name: K,
  argument: Argument<K>,
): Promise<Answer<K>> {
  const reply = await bridge.request(name, argument);
  if ('error' in reply) throw new Error(reply.error);
  return reply.value;
}
