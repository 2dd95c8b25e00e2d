/** Gathers one run, with its ranks and the runs inside it, into a report. */
import { familiesOf, isInTrouble, runsInside } from '../../core/listing/arrangement.ts';
import { cleanTranscript } from '../../core/report/cleaning.ts';
import { REPORT_FORMAT, type Report, type ReportedLog } from '../../core/report/model.ts';
import { chartedAmong } from '../../core/run/job-course.ts';
import type { Snapshot } from '../../core/snapshot/snapshot.ts';
import type { Why } from '../../core/why/model.ts';
import type { FollowedRun } from '../../follow/followed-run.ts';
import { lastOutput } from '../../follow/output.ts';
import { MAX_WHY_BYTES } from '../../system/look.ts';
import { readPage } from '../../system/page.ts';
import { packed, reportHtml } from './report-file.ts';
import { LogForReport, MOST_STEPS } from './reported-log.ts';

const MOST_BYTES = 1_900_000;
const MOST_RUNS = 48;
const MOST_PICTURE_BYTES = 400_000;
const LEAST_STEPS = 30;

/** What a report needs of the monitor. */
export interface Source {
  runs: Snapshot[];
  /** The logs of a job's ranks, in their order. Null for any other run. */
  ranks: FollowedRun[] | null;
  logOf(id: string): FollowedRun | undefined;
  whyOf(id: string): Promise<Why | null>;
  pictureOf(id: string): Promise<Uint8Array | null>;
}

/** Of too many, those come first that explain the run: the rank to blame, the charted, and any in trouble. */
function chosenInside(run: Snapshot, inside: Snapshot[], chartedIds: string[]): Snapshot[] {
  const rankOf = (one: Snapshot): number =>
    [
      one.id === run.ranks?.straggler?.id,
      chartedIds.includes(one.id),
      isInTrouble(one),
      true,
    ].indexOf(true);
  return inside.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, MOST_RUNS);
}

async function sideFilesOf(
  run: FollowedRun,
  source: Source,
): Promise<Omit<ReportedLog, 'log' | 'isOwn'>> {
  const transcript = await run.sideFiles.read('.why', MAX_WHY_BYTES);
  const png = await source.pictureOf(run.id);
  return {
    id: run.id,
    transcript: transcript && cleanTranscript(transcript),
    output: await lastOutput(run.sideFiles),
    picture: png && png.length <= MOST_PICTURE_BYTES ? Buffer.from(png).toString('base64') : null,
  };
}

export async function makeReport(run: Snapshot, source: Source): Promise<string> {
  const page = await readPage();
  const chartedIds = chartedAmong(source.ranks ?? []).map(({ id }) => id);
  const inside = runsInside([run.id], familiesOf(source.runs));
  const chosen = chosenInside(run, inside, chartedIds);
  const leftOut = `This report holds ${chosen.length} of the ${inside.length} runs inside it.`;
  const notes = chosen.length < inside.length ? [...run.notes, leftOut] : run.notes;
  const report: Report = {
    format: REPORT_FORMAT,
    runs: [{ ...run, notes }, ...chosen],
    whys: [],
    logs: [],
    job: source.ranks && { chartedIds, logs: source.ranks.length },
  };
  const logs: [Omit<ReportedLog, 'log'>, LogForReport][] = [];
  for (const { id } of report.runs) {
    const [why, followed] = [await source.whyOf(id), source.logOf(id)];
    if (why) report.whys.push([id, why]);
    if (!followed) continue;
    const isOwn = id === run.id || !!source.ranks?.includes(followed);
    logs.push([
      { ...(await sideFilesOf(followed, source)), isOwn },
      await LogForReport.of(followed),
    ]);
  }
  for (let steps = MOST_STEPS / 2; ; steps /= 2) {
    report.logs = logs.map(([files, log]) => ({ ...files, log: log.text }));
    const html = reportHtml(page, await packed(report), Date.now());
    if (Buffer.byteLength(html) <= MOST_BYTES || steps < LEAST_STEPS) return html;
    for (const [, log] of logs) log.thinTo(steps);
  }
}
