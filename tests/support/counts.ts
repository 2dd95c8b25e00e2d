// A command's count, from what it prints to its snapshot, on a clock that is passed in.
import { patternOf } from '../../src/exec/count/printed/pattern.ts';
import { ProgramProgress } from '../../src/exec/count/program-progress.ts';
import { end, snapshotOf, start } from './logs.ts';

export function printing(pattern, { total = null, file = null } = {}) {
  const [log, warnings, told] = [[start({ unit: 'steps', tellsOfFlights: true })], [], []];
  const listener = { warn: (one) => warnings.push(one), tell: (one) => told.push(one) };
  const rule = { pattern: pattern === 'auto' ? pattern : patternOf(pattern), total, file };
  let t = 0;
  const progress = new ProgramProgress(rule, listener, () => t);
  const record = () => log.push(...progress.due(t, true), { t, done: progress.printedDone ?? 0 });
  return {
    ...{ warnings, told },
    /** Each piece comes a second after the last. Returns the snapshot after each. */
    print: (...pieces) =>
      pieces.map((piece) => {
        t++;
        progress.takeOutput(Buffer.from(piece), 1);
        record();
        return snapshotOf(log);
      }),
    async poll() {
      t++;
      await progress.read();
      record();
      return snapshotOf(log);
    },
    end() {
      void progress.finish(true);
      progress.warnIfNoCount();
      record();
      return snapshotOf([...log, end(t, progress.printedDone ?? 0)]);
    },
  };
}

export const lines = (...texts) => texts.map((text) => `${text}\n`);
export const range = (first, last, step = 1) =>
  Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, at) => first + at * step);
