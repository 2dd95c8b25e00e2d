import { startOfDay } from '../../src/core/words/dates.ts';
import { appendLiveLog, appendLog, end, start, steady, still } from './logs.ts';

const NAMES = ['resnet fine-tune', 'cavity solver', 'photon sweep', 'tokenise shards'];
const HOUR = 3_600_000;

export const daysAgo = (days, hour = 12) =>
  new Date(startOfDay(Date.now(), -days) + hour * HOUR).toISOString();
const hoursAgo = (hours) => new Date(Date.now() - hours * HOUR).toISOString();
const card = { type: 'device', backend: 'cuda', name: 'Made up', uuid: 'GPU-made-up' };

function course(seconds, total, decay, upTo = 1) {
  return Array.from({ length: 60 * upTo }, (_, i) => {
    const t = ((i + 1) * seconds) / 60;
    const value = 0.2 + 2.2 * Math.exp((-i * decay) / 60) + 0.04 * Math.sin(i * decay);
    return [
      { t, done: Math.round(((i + 1) * total) / 60) },
      { type: 'value', t, name: 'loss', value },
    ];
  }).flat();
}

/** 300 made-up rows: 2 in trouble, 4 live, and 294 that ended between 2 and 50 days ago, 6 a day. */
export function writeMixedRuns(dir) {
  for (let n = 0; n < 294; n++) {
    const startedAt = daysAgo(2 + Math.floor(n / 6), 20 - (n % 6) * 2);
    const [seconds, name] = [300 + ((n * 37) % 3000), `${NAMES[n % 4]} ${n}`];
    const error =
      n % 20 === 7
        ? { name: 'OutOfMemoryError', message: 'CUDA out of memory.' }
        : { name: 'Exit code 1', message: '' };
    const outcome = n % 10 === 7 ? 'failed' : n % 15 === 4 ? 'cancelled' : 'done';
    const share = outcome === 'done' ? 1 : 0.25;
    appendLog(
      dir,
      `old${n}`,
      start({ name, startedAt, total: 6000, unit: 'steps', tellsOfFlights: true }),
      card,
      ...course(seconds, 6000, 2 + (n % 5), share),
      { type: 'result', name: 'error', value: 0.00012345 - n * 1e-7 },
      end(seconds * share, 6000 * share, outcome, outcome === 'failed' ? { error } : {}),
    );
  }
  appendLiveLog(
    dir,
    'monday',
    start({ name: 'halo exchange', startedAt: daysAgo(30), total: 400 }),
    card,
    ...steady(0, 2, 100),
    ...still(3, 60, 200),
  );
  appendLog(
    dir,
    'night',
    start({ name: 'overnight sweep', startedAt: hoursAgo(3), total: 6000 }),
    card,
    ...course(3600, 6000, 3, 0.5),
    end(1800, 3000, 'failed', { error: { name: 'ValueError', message: 'No such shard.' } }),
  );
  const long = start({
    name: 'pretrain',
    startedAt: hoursAgo(5),
    total: 60_000,
    unit: 'steps',
    tellsOfFlights: true,
  });
  appendLiveLog(dir, 'long', long, card, ...course(5 * 3600, 15_000, 3));

  appendLiveLog(
    dir,
    'epochs',
    start({ name: 'epochs', startedAt: hoursAgo(0.2), total: 100 }),
    card,
    ...steady(0, 20, 2),
  );
  appendLiveLog(
    dir,
    'batches',
    start({ name: 'batches', startedAt: hoursAgo(0.1), total: 500, within: 'epochs' }),
    card,
    ...steady(0, 5, 50),
  );

  for (const rank of [0, 1, 2]) {
    const env = { RANK: `${rank}`, WORLD_SIZE: '3', MASTER_ADDR: 'node1', MASTER_PORT: '1' };
    const first = start({
      name: 'three ranks',
      startedAt: hoursAgo(0.3),
      total: 9000,
      env,
      host: `node${rank}`,
    });
    appendLiveLog(dir, `rank${rank}`, first, card, ...steady(0, 10, 100 - rank));
  }

  const activity = {
    type: 'activity',
    t: 9,
    launched: 43_717,
    busySeconds: 8,
    copiedBytes: 0,
    verdict: 'worked',
  };
  const command = {
    name: 'python solve.py',
    command: 'python solve.py',
    folder: dir,
    unit: 'launches',
  };
  appendLiveLog(
    dir,
    'command',
    start({ ...command, startedAt: hoursAgo(0.4) }),
    card,
    activity,
    ...steady(0, 9, 4000),
  );
  appendLiveLog(
    dir,
    'kernel',
    start({ name: 'jacobi_kernel', startedAt: hoursAgo(0.35), total: 2000, parent: 'command' }),
    card,
    ...steady(0, 8, 100),
  );
}
