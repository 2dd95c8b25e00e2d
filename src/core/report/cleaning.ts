/**
 * Writes a run's files anew from what was read of them. Reading masks secrets and drops unknown
 * fields, so nothing leaves in a report that no view would show.
 */
import { toJsonCount } from '../log/count.ts';
import { parseLine, type Line } from '../log/schema.ts';
import { isSecretName } from '../log/secrets.ts';
import { PARTS_HEADING, readableLine } from '../why/transcript.ts';

export function lineText({ type, fraction, ...fields }: Line): string {
  const written = {
    ...(type !== 'sample' && { type }),
    ...fields,
    flaws: undefined,
    part: fraction || undefined,
  };
  return JSON.stringify(written, (key, value: unknown) => {
    if (typeof value === 'bigint') return toJsonCount(value);
    return type === 'start' && isSecretName(key) ? undefined : value;
  });
}

function cleanPartsLine(text: string): string {
  const line = parseLine(text.slice(PARTS_HEADING.length));
  return PARTS_HEADING + (line.type === 'parts' ? lineText(line) : '');
}

export const cleanTranscript = (transcript: string): string =>
  transcript
    .split('\n')
    .map((line) => (line.startsWith(PARTS_HEADING) ? cleanPartsLine(line) : readableLine(line)))
    .join('\n');
