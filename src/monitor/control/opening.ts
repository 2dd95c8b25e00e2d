/** Copies a log or a report from elsewhere into the folder. */
import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { parseLine } from '../../core/log/schema.ts';
import { replayLog } from '../../follow/replay.ts';
import { sliceOf } from '../../follow/side-files.ts';
import { writeCopy } from '../../system/copy-mode.ts';
import { fileNamesOf, openedName } from '../../system/file-names.ts';
import { LOG_SUFFIX, runFiles } from '../../system/run-files.ts';
import { causeOf, UserError } from '../../system/user-error.ts';
import { logsInReport, looksLikeHtml } from '../report/report-file.ts';

const MAX_OPENED_MIB = 256;
const MOST_BYTES = MAX_OPENED_MIB * 2 ** 20;
const SIDE_FILES = ['picture', 'why', 'output'] as const;

interface Content {
  bytes: Buffer;
  /** The file that it came from. A copy is no more readable than that. */
  source: string;
}

type Copy = { log: Content } & Record<(typeof SIDE_FILES)[number], Content | null>;

/** Of a long output, the end. Null if it is missing or cannot be read. */
async function sideFile(source: string): Promise<Content | null> {
  const slice = await sliceOf(source, (size) => Math.max(0, size - MOST_BYTES), MOST_BYTES);
  return slice && { bytes: slice.bytes, source };
}

async function copyOfLog(path: string): Promise<Copy> {
  const replay = replayLog(path);
  await replay.next(); // throws unless it is a log that we can read
  await replay.return(null);
  const bytes = await readFile(path);
  const name = basename(path, LOG_SUFFIX);
  const first = parseLine(bytes.toString('utf8', 0, Math.max(0, bytes.indexOf('\n'))));
  const { stem } = fileNamesOf(name, first.type === 'start' ? first.stem : null);
  const sources = runFiles(dirname(path), name, stem);
  return {
    log: { bytes, source: path },
    picture: await sideFile(runFiles(dirname(path), name).picture),
    why: await sideFile(sources.why),
    output: await sideFile(sources.output),
  };
}

async function copiesInReport(source: string): Promise<Copy[]> {
  const content = (text: string | null, encoding?: 'base64'): Content | null =>
    text === null ? null : { bytes: Buffer.from(text, encoding), source };
  return (await logsInReport(await readFile(source, 'utf8'), source)).map((one) => ({
    log: { bytes: Buffer.from(one.log), source },
    picture: content(one.picture, 'base64'),
    why: content(one.transcript),
    output: content(one.output),
  }));
}

/** The same log gets the same id. */
async function store(copy: Copy, dir: string): Promise<string> {
  const id = openedName(createHash('sha256').update(copy.log.bytes).digest('hex'));
  const files = runFiles(dir, id);
  if (await stat(files.log).catch(() => null)) return id;
  await mkdir(dir, { recursive: true, mode: 0o700 });
  for (const kind of SIDE_FILES)
    if (copy[kind]) await writeCopy(files[kind], copy[kind].bytes, [copy[kind].source]);
  await writeCopy(`${files.log}.new`, copy.log.bytes, [copy.log.source]);
  await rename(`${files.log}.new`, files.log);
  return id;
}

/** Returns the copies' ids. The report of a job gives one for each rank, with the rank to blame first. */
export async function copyIn(path: string, dir: string): Promise<string[]> {
  const stats = await stat(path).catch(() => null);
  if (stats && (!stats.isFile() || stats.size > MOST_BYTES))
    throw new UserError(
      `${path} is not a run’s log: those are files of up to ${MAX_OPENED_MIB} MiB.`,
    );
  try {
    const head = (await sliceOf(path, () => 0, 256))?.bytes.toString() ?? '';
    const copies = looksLikeHtml(head) ? await copiesInReport(path) : [await copyOfLog(path)];
    if (copies.length === 0) throw new UserError(`${path} is a report with no log in it.`);
    return await Promise.all(copies.map((copy) => store(copy, dir)));
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot copy ${path} into ${dir}: ${causeOf(error)}.`);
  }
}
