/** What a report holds. docs/log-format.md describes the parts that later releases must read. */
import type { Snapshot } from '../snapshot/snapshot.ts';
import type { Why } from '../why/model.ts';

export const REPORT_FORMAT = 1;
/** The element of the page that holds a `Report`: JSON, then gzip, then base64. */
export const REPORT_ELEMENT = 'warpwatch-report';

export interface ReportedLog {
  id: string;
  log: string;
  /** It is the run itself or one of its ranks, and not a run inside those. */
  isOwn: boolean;
  /** Its `.why` file, the end of its output, and its picture in base64. */
  transcript: string | null;
  output: string | null;
  picture: string | null;
}

export interface Report {
  format: number;
  /** The run that it is about, and then those inside it. */
  runs: Snapshot[];
  /** By the run's id. */
  whys: [string, Why][];
  logs: ReportedLog[];
  /** For a job with a log for each rank: those that its charts are made from, and how many it has. */
  job: { chartedIds: string[]; logs: number } | null;
}
