/** Marks the counts of programs that are only a part of a shell script's work. */
import { within } from '../log/clock.ts';
import { partOfJob, type PartOfJob } from '../shell/part-of-job.ts';
import type { Count } from './count.ts';

const MOST_KNOWN = 1024;
/** A script may be on a disk that hangs. */
const LONGEST_WAIT_MS = 1000;

function asPart(count: Count, part: PartOfJob | null | undefined): Count {
  if (!part) return count;
  const { isRepeated, isFollowed, isRetried, program } = part;
  return {
    ...count,
    isRetried,
    ...(isRepeated && { inLoop: true, hasLoopAroundEpochs: count.inLoop }),
    // A count that numbers its own rounds cannot also be the loop's round.
    stage: isFollowed || (isRepeated && count.rounds) ? program : null,
  };
}

export class ScriptParts {
  /** Resolves once every count so far has been handed on. */
  settled: Promise<void> = Promise.resolve();
  readonly #known = new Map<number, PartOfJob | null>();
  #waiting = 0;

  /** Counts keep their order. A process's first waits for its script, so as never to pass for the job's. */
  mark(count: Count | null, handOn: (count: Count | null) => void): void {
    const pid = count?.pid;
    const give = (): void => handOn(count && asPart(count, pid ? this.#known.get(pid) : null));
    const isNew = !!pid && !this.#known.has(pid);
    if (!isNew && this.#waiting === 0) return give();
    this.#waiting++;
    const learnt = Promise.all([this.settled, isNew && this.#learn(pid)]);
    this.settled = learnt.then(() => (this.#waiting--, give()));
  }

  async #learn(pid: number): Promise<void> {
    const [oldest = 0] = this.#known.set(pid, null).keys();
    if (this.#known.size > MOST_KNOWN) this.#known.delete(oldest);
    const part = await within(
      LONGEST_WAIT_MS,
      partOfJob(pid).catch(() => null),
    );
    this.#known.set(pid, part ?? null);
  }
}
