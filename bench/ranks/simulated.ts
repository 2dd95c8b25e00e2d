/**
 * The logs of a large job that hangs, with `exec` around each rank. Its ranks are in groups of
 * eight, and across those in groups for the gradients, so most wait for the late one only in turn.
 */
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const GROUP = 8;
const [STOPS_AT, LASTS] = [30, 60];
const STEP = 40;
const BEAT_MS = 2000;

const at = (line: number, name: string) => ({ file: '/home/me/train.py', line, function: name });

function communicator(id: string, rank: number, size: number, isWaiting: boolean) {
  const made = STEP + Number(isWaiting);
  const calls = [made - 3, made - 2, made - 1, made].map((number) => ({
    ...{ kind: 'all-reduce', number, count: 4096, type: 'bfloat16', place: at(52, 'train') },
  }));
  return { id, rank, size, collectives: [made, made, STEP], peers: [], calls };
}

function factsOf(index: number, count: number, late: number) {
  const [group, place] = [Math.floor(index / GROUP), index % GROUP];
  const isBeside = group === Math.floor(late / GROUP);
  const standing =
    index === late
      ? { doing: 'lock', place: at(20, 'next_batch') }
      : { doing: 'ranks', place: at(54, 'train'), isBound: true };
  return {
    ...{ index, pid: 4000 + place, callsSince: STOPS_AT },
    standing: { ...standing, since: STOPS_AT, isParked: true },
    communicators: [
      communicator(`group ${group}`, place, Math.min(GROUP, count), isBeside && index !== late),
      communicator(`across ${place}`, group, Math.ceil(count / GROUP), !isBeside),
    ],
  };
}

function linesOf(index: number, count: number, late: number, startedAt: string): object[] {
  const env = { RANK: `${index}`, WORLD_SIZE: `${count}`, MASTER_ADDR: 'node0', MASTER_PORT: '1' };
  const host = `node${Math.floor(index / GROUP)}`;
  const start = { name: 'python train.py', unit: 'launches', tellsOfFlights: true };
  const lines: object[] = [{ type: 'start', format: 1, startedAt, host, env, ...start }];
  for (let t = 1; t <= LASTS; t++) {
    const done = 100 * Math.min(t, STOPS_AT);
    lines.push({ t, done });
    const activity = { verdict: 'worked', launched: done, busySeconds: done / 120, copiedBytes: 0 };
    if (t % 5 === 0) lines.push({ type: 'activity', t, ...activity, running: [] });
    if (t > STOPS_AT && t % 10 === 3)
      lines.push({ type: 'ranks', t, count, ranks: [factsOf(index, count, late)] });
  }
  return lines;
}

/** Its logs stay live until the function that it returns is called. */
export function startSimulatedJob(dir: string, count: number, late: number): () => void {
  const startedAt = new Date(Date.now() - 1000 * LASTS).toISOString();
  const paths = Array.from({ length: count }, (_, index) => join(dir, `rank${index}.jsonl`));
  paths.forEach((path, index) => {
    const lines = linesOf(index, count, late, startedAt);
    writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  });
  const beat = (): void => paths.forEach((path) => appendFileSync(path, '\n'));
  beat();
  const beating = setInterval(beat, BEAT_MS);
  return () => clearInterval(beating);
}
