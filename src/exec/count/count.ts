import type { CountSource } from '../../core/log/progress-schema.ts';

/** A program's outermost count at one moment. Times are on the log's clock. */
export interface Count {
  /** Each round has its own. */
  id: string;
  /** The same for the rounds of one loop. */
  site: string;
  source: CountSource;
  name: string | null;
  unit: string | null;
  /** With the inner counts' share of its step. */
  done: number;
  total: number | null;
  initial: number | null;
  began: number;
  movedAt: number;
  /** It was begun inside a loop, so more rounds may follow. */
  inLoop?: boolean;
  /** Its epochs are not the whole job's, as for one fold of several. */
  hasLoopAroundEpochs?: boolean;
  /** Where the program says which round this is. The first is 1. */
  round?: number | null;
  rounds?: number | null;
  /** For a count that goes on through the epochs. */
  epoch?: number | null;
  epochs?: number | null;
}

export const isComplete = ({ done, total }: Pick<Count, 'done' | 'total'>): boolean =>
  total !== null && done >= total;

/** `loops` has the variables of those that it was begun in, outermost first. */
export const placeInLoops = (loops: string[]): Pick<Count, 'inLoop' | 'hasLoopAroundEpochs'> => ({
  inLoop: loops.length > 0,
  hasLoopAroundEpochs:
    loops.findIndex((name) => /epoch|^ep?$/i.test(name)) > 0 ||
    (loops[0] === 'shell' && loops.length > 1),
});

/** SDK runs whose names differ only in their numbers are the rounds of one loop. */
export const siteOfRun = (name: string): string => name.replace(/\d+/g, '');
