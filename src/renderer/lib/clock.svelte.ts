import { now } from './backend.ts';

const EVERY_MS = 30_000;

/** Right to half a minute, for dates and times of day. */
export const clock = $state({ now: now() });

setInterval(() => (clock.now = now()), EVERY_MS);
