import type { CountSource } from '../../core/log/progress-schema.ts';

/** A program's outermost count at one moment. Times are on the log's clock. */
export interface Count {
  /** Each round has its own. */
  id: string;
  /** The same for the rounds of one loop. */
  site: string;
  source: CountSource;
  /** The process that counts, where that is known. */
  pid?: number | null;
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
  /** Its program is run again if it fails, and that is no new round. */
  isRetried?: boolean;
  /** Its epochs are not the whole job's, as for one fold of several. */
  hasLoopAroundEpochs?: boolean;
  /** The name of its program, where that is only a part of the job. */
  stage?: string | null;
  /** Where the program says which round this is. The first is 1. */
  round?: number | null;
  rounds?: number | null;
  /** For a count that goes on through the epochs. */
  epoch?: number | null;
  epochs?: number | null;
}

export const isComplete = ({ done, total }: Pick<Count, 'done' | 'total'>): boolean =>
  total !== null && done >= total;

/** Rounds may go past the number that a program has given, as epochs from "0/3" to "3/3" do. */
export const roundsThatHold = (round: number, given: number): number => Math.max(given, round);

/** `loops` has the variables of those that it was begun in, outermost first. */
export const placeInLoops = (loops: string[]): Pick<Count, 'inLoop' | 'hasLoopAroundEpochs'> => ({
  inLoop: loops.length > 0,
  hasLoopAroundEpochs: loops.findIndex((name) => /epoch|^ep?$/i.test(name)) > 0,
});

/** SDK runs whose names differ only in their numbers are the rounds of one loop. */
export const siteOfRun = (name: string): string => name.replace(/\d+/g, '');
