import type { Span } from '../../../core/snapshot/detail.ts';
import { isShortcut } from '../../lib/keys.ts';

const NARROWEST_SECONDS = 0.1;

export const spanOf = ([from, to]: Span): Span => [
  Math.max(0, from),
  Math.max(to, Math.max(0, from) + NARROWEST_SECONDS),
];

/** The same zoom, unless the key is one that changes it. */
export function zoomAfter(event: KeyboardEvent, zoom: Span | null, times: number[]): Span | null {
  if (!isShortcut(event)) return zoom;
  const [from = 0, to = 0] = [times[0], times.at(-1)];
  const step = (to - from) / 4;
  const back = Math.min(step, from);
  const spans: Record<string, Span> = {
    '+': [from + step, to - step],
    ...(zoom && { ArrowLeft: [from - back, to - back], ArrowRight: [from + step, to + step] }),
  };
  const span = spans[event.key];
  return event.key === '-' ? null : span ? spanOf(span) : zoom;
}
