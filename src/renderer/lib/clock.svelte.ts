const EVERY_MS = 30_000;

/** Right to half a minute, for dates and times of day. */
export const clock = $state({ now: Date.now() });

setInterval(() => (clock.now = Date.now()), EVERY_MS);
