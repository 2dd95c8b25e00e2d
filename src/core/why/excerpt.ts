/** The user's own line that an answer or a crash is about, as it stands in its file. */
import type { Ranks } from '../snapshot/ranks.ts';
import { raisedAt } from '../waits/libraries.ts';
import {
  tellingFrame,
  type Excerpt,
  type Frame,
  type Link,
  type Place,
  type Position,
} from './model.ts';

const LINES_AROUND = 2;

/** `textOf` keeps a line's indentation, and gives null where it has no text. */
export function excerptAt(
  place: Position | null | undefined,
  textOf: (place: Pick<Frame, 'file' | 'line'>) => string | null,
): Excerpt | null {
  const { file, line } = place ?? {};
  if (!place || !file || !line || !textOf(place)?.trim()) return null;
  const around = Array.from(
    { length: 2 * LINES_AROUND + 1 },
    (_, at) => line - LINES_AROUND + at,
  ).map((near) => ({ line: near, text: textOf({ file, line: near })?.trimEnd() ?? null }));
  const known = around.flatMap(({ line: near, text }) =>
    text === null ? [] : { line: near, text },
  );
  const lines = known.slice(
    known.findIndex(({ text }) => text),
    known.findLastIndex(({ text }) => text) + 1,
  );
  const indent = Math.min(...lines.flatMap(({ text }) => (text ? text.search(/\S/) : [])));
  return {
    file,
    line,
    function: place.function,
    lines: lines.map((one) => ({ ...one, text: one.text.slice(indent) })),
  };
}

/** The odd line of a kernel, else that of the rank to blame, else the nearest to where the waits end. */
export function leadingPlace(
  places: Place[],
  chain: Link[],
  ranks: Ranks | null,
): Position | undefined {
  const spot = places.flatMap(({ kernels }) => kernels).flatMap(({ groups }) => groups)[0]
    ?.spots[0];
  if (spot) return tellingFrame(spot.frames);
  if (ranks?.holdup) return ranks.holdup.place ?? undefined;
  const frames =
    chain.length > 0 ? chain.map(({ frame }) => frame).reverse() : places[0]?.threads[0]?.frames;
  return frames?.find((frame) => frame?.isOwn) ?? undefined;
}

/** A traceback has only the line itself, below its place. */
export function excerptOfCrash(traceback: string | null): Excerpt | null {
  const place = raisedAt(traceback);
  const lines = traceback?.split('\n') ?? [];
  const below =
    lines[
      lines.findLastIndex((one) =>
        one.startsWith(`  File "${place?.file}", line ${place?.line},`),
      ) + 1
    ];
  return excerptAt(place, ({ line }) =>
    line === place?.line && below?.startsWith('    ') ? below : null,
  );
}
