/** One rank's own waits, in the few facts that the comparison with other ranks needs. */
import type { Standing } from '../log/ranks-schema.ts';
import { SAME_MOMENT_SECONDS } from '../waits/classify.ts';
import { awaitsRanksByFrames, isKnownHelper, ownFrameOf } from '../waits/libraries.ts';
import { placeOf, type Waits } from '../waits/model.ts';

export function standingOf(waits: Waits): Standing {
  const { t, end, chain, anyWorkedAt } = waits;
  const { process } = chain[0] ?? end;
  const place = placeOf(waits);
  const isOnChain = (id: number): boolean => chain.some(({ thread }) => thread.id === id);
  const isInWait = end.doing === 'ranks' || end.doing === 'gpu';
  return {
    doing: end.doing,
    place: place && { file: place.file, line: place.line, function: place.function },
    isInWorker: end.process !== process && !!end.place,
    since: end.thread.hereSince,
    isParked: t - (end.thread.hereSince ?? t) >= SAME_MOMENT_SECONDS,
    isUsual: waits.isUsual,
    isBound: isInWait && (!!end.thread.cudaCall || awaitsRanksByFrames(end.thread.frames)),
    anyWorks: anyWorkedAt > 0 && t - anyWorkedAt < SAME_MOMENT_SECONDS,
    hasHelpers: process.threads.some(
      (thread) =>
        !isOnChain(thread.id) && !!ownFrameOf(thread.frames) && !isKnownHelper({ process, thread }),
    ),
  };
}
