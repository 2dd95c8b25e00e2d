/** The answer for a run that has ended, from the last place in its log. */
import type { LastSeen, Snapshot } from '../snapshot/snapshot.ts';
import { capital, formatDuration } from '../words/format.ts';
import { secondsInto } from './age.ts';
import type { Why } from './model.ts';

/** A stop after an answer may wait for the user's hook, and for the job to tidy up. */
const STOPPING_SECONDS = 90;

type EndedRun = Pick<Snapshot, 'startedAt' | 'lastSeen'> &
  Partial<Pick<Snapshot, 'ranks' | 'elapsedSeconds'>>;

const sentenceOf = ({ summary, elapsedSeconds }: LastSeen): string =>
  `${capital(summary ?? '').replace(/\.$/, '')}, ${formatDuration(elapsedSeconds)} into the run.`;

/** `stored` is the last answer that it gave, if it was ever asked. */
export function withLastSeen(stored: Why | null, run: EndedRun): Why | null {
  const { startedAt, ranks = null } = run;
  if (stored && ranks?.holdup) return stored;
  const lastSeen = ranks?.holdup
    ? { ...ranks.holdup, elapsedSeconds: run.elapsedSeconds ?? 0, stallSeconds: null, doing: null }
    : run.lastSeen;
  if (!lastSeen?.summary) return stored;
  const { place, elapsedSeconds, stallSeconds } = lastSeen;
  if (stored) {
    const age = elapsedSeconds - secondsInto(stored, run);
    const isAtSameLine = stored.chain.some(
      ({ frame }) => frame?.file === place?.file && frame?.line === place?.line,
    );
    if (isAtSameLine || !(age > (stallSeconds ?? 0) + STOPPING_SECONDS)) return stored;
    const earlier = `The rest is from ${formatDuration(age)} before, when it was asked.`;
    return { ...stored, summary: `${sentenceOf(lastSeen)} ${earlier}` };
  }
  const takenAt = Date.parse(startedAt ?? '') + elapsedSeconds * 1000;
  return {
    takenAt: new Date(takenAt).toJSON(),
    summary: sentenceOf(lastSeen),
    chain: [],
    finding: null,
    needsForce: false,
    source: null,
    places: [],
    ranks,
    ...{ idle: [], idleTime: null },
    gaps: ['It was not asked while it ran, so this is the last place in its log.'],
  };
}
