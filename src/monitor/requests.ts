/** Answering the views' requests: what the main process and `serve` have in common. */
import * as z from 'zod';
import type { Answer, Argument, Reply, RequestName } from '../core/contracts/app-contract.ts';
import { messageOf } from '../core/log/text.ts';
import { EXPORT_FORMATS } from '../follow/export.ts';
import type { Monitor } from './monitor.ts';

export interface Handler<Takes, Gives> {
  takes: z.ZodType<Takes>;
  handle(argument: Takes): Gives | Promise<Gives>;
}

export type Handlers = { [K in RequestName]: Handler<Argument<K>, Answer<K>> };

// An id is only ever looked up among known runs, never made into a path.
export const runId = z.string().max(2048);
export const runIds = z.array(runId).min(1);
export const outputQuery = z.object({ id: runId, from: z.int().nonnegative() });
export const whyQuery = z.object({ id: runId, kept: z.boolean(), force: z.boolean().optional() });
export const exportQuery = z.object({ ids: runIds, format: z.enum(EXPORT_FORMATS) });

export const commonHandlers = (
  monitor: Monitor,
): Pick<Handlers, 'cancel' | 'picture' | 'detail'> => ({
  cancel: { takes: runId, handle: (id) => monitor.cancel(id) },
  picture: { takes: runId, handle: (id) => monitor.picture(id) },
  detail: {
    takes: z.object({
      id: runId,
      zoom: z.tuple([z.number(), z.number()]).nullable(),
      otherId: runId.nullable(),
    }),
    handle: ({ id, zoom, otherId }) => monitor.detail(id, zoom, otherId),
  },
});

/** `name` and `argument` are as they came from the page. */
export async function answer<Gives>(
  handlers: Record<string, Handler<unknown, Gives>>,
  name: unknown,
  argument: unknown,
): Promise<Reply<Gives>> {
  const handler = typeof name === 'string' && Object.hasOwn(handlers, name) && handlers[name];
  if (!handler) return { error: 'There is no such request.' };
  const parsed = handler.takes.safeParse(argument);
  if (!parsed.success) return { error: parsed.error.issues[0]?.message ?? 'Invalid request.' };
  try {
    return { value: await handler.handle(parsed.data) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
