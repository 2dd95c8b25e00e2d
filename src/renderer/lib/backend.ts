/** The window's one way to the main process. */
import type { Answer, Argument, Bridge, RequestName } from '../../core/contracts/app-contract.ts';

const bridge = (window as unknown as { warpwatch: Bridge }).warpwatch;

export const on = bridge.on;

/** Rejects with a message that is fit to show. */
export async function request<K extends RequestName>(
  name: K,
  argument: Argument<K>,
): Promise<Answer<K>> {
  const reply = await bridge.request(name, argument);
  if ('error' in reply) throw new Error(reply.error);
  return reply.value;
}
