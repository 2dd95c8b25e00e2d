import type { JsonCount } from '../log/count.ts';
import type { CountSource } from '../log/progress-schema.ts';

/** A command's own count: its bar's, its framework's, an SDK's or a printed one. */
export interface Progress {
  source: CountSource | null;
  /** False once its bar has closed, or its run has ended. */
  isOpen: boolean;
  name: string | null;
  done: number;
  total: number | null;
  unit: string | null;
  rate: number | null;
  /** What it counts: the whole job, one of an unknown number of rounds, or a stage: loading, or one program of several. */
  scope: 'job' | 'round' | 'stage';
  /** These two are of that scope. */
  percent: number | null;
  etaSeconds: number | null;
  round: number | null;
  epoch: number | null;
  epochs: number | null;
  stillSeconds: number | null;
  /** A shorter count that runs now in its place, such as validation's. */
  beside: { name: string | null; percent: number | null } | null;
}

export interface Counted {
  done: JsonCount | null;
  total: JsonCount | null;
  unit: string | null;
  rate: number | null;
  stillSeconds: number | null;
}

/** The one count that every view shows. A command's own takes the place of its launches. */
export const countOf = (run: Counted & { progress: Progress | null }): Counted =>
  run.progress ?? run;
