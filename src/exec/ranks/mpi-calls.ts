/** MPI spins while it waits, and mpi4py leaves no frame. So only the line's text tells that from work. */
import type { ThreadFacts } from '../../core/log/parts-schema.ts';
import { sliceOf } from '../../follow/side-files.ts';
import { within } from '../log/clock.ts';

const WAITS_IN_MPI =
  /\.([Bb]arrier|[Bb]cast|[Aa]ll(reduce|gatherv?|toallv?)|Reduce|Gatherv?|Scatterv?|[Ss]endrecv|Ss?end|Recv|Probe|Wait(all|any)?|Finalize)\(|(comm|world)\w*\.(reduce|gather|scatter|s?send|recv|probe)\(|req\w*\.wait\(/;
const STAYED_SECONDS = 1;
const MOST_SOURCE_BYTES = 1 << 20;
const PATIENCE_MS = 250;
const MOST_REMEMBERED = 256;

/** A read that hangs is not tried again. */
const known = new Map<string, Promise<boolean>>();

async function isMpiLine(file: string, line: number): Promise<boolean> {
  const source = await sliceOf(file, () => 0, MOST_SOURCE_BYTES).catch(() => null);
  return WAITS_IN_MPI.test(source?.bytes.toString().split('\n')[line - 1] ?? '');
}

export async function callsMpi({ frames: [frame], hereSince }: ThreadFacts, t: number) {
  if (!frame?.line || t - (hereSince ?? t) < STAYED_SECONDS) return false;
  const key = `${frame.file}:${frame.line}`;
  if (!known.has(key) && known.size < MOST_REMEMBERED)
    known.set(key, isMpiLine(frame.file, frame.line));
  return !!(await within(PATIENCE_MS, known.get(key) ?? Promise.resolve(false)));
}
