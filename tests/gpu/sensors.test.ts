import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { cli, startCli, until } from '../support/processes.ts';
import { describeOnGpu } from './gpu.ts';

// Each of our fields, nvidia-smi's name for it, its unit there, and how far a busy card may drift.
const FIELDS = [
  ['utilisationPercent', 'utilization.gpu', 1, 5],
  ['memoryUsedBytes', 'memory.used', 2 ** 20, 2],
  ['memoryBytes', 'memory.total', 2 ** 20, 1],
  ['celsius', 'temperature.gpu', 1, 3],
  ['watts', 'power.draw', 1, 30],
  ['limitWatts', 'enforced.power.limit', 1, 0.01],
  ['clockMhz', 'clocks.sm', 1, 100],
  ['maxClockMhz', 'clocks.max.sm', 1, 0],
];

describeOnGpu('NVML', () => {
  test('agrees with nvidia-smi about the card that a run is on', async () => {
    const run = startCli(['run', 'photons', '--backend', 'cuda', '--seconds', '60', '--json']);
    const { deviceUuid } = await until(() =>
      run.json().find(({ elapsedSeconds }) => elapsedSeconds > 2.5),
    );
    const ours = (await cli(['devices', '--json'])).json().find(({ uuid }) => uuid === deviceUuid);
    const { pid } = run.json().at(-1);
    const apps = execFileSync('nvidia-smi', [
      '-i',
      deviceUuid,
      '--query-compute-apps=pid,used_memory',
      '--format=csv,noheader,nounits',
    ]);
    expect(ours.users.map((one) => `${one.pid}, ${one.memoryBytes / 2 ** 20}\n`).join('')).toBe(
      String(apps),
    );
    // In a container the driver may give other PIDs, and then no process may be named.
    for (const user of ours.users) expect(user.command !== null).toBe(user.pid === pid);
    const query = `--query-gpu=${FIELDS.map(([, name]) => name)}`;
    const answer = execFileSync('nvidia-smi', [
      '-i',
      deviceUuid,
      query,
      '--format=csv,noheader,nounits',
    ]);
    const theirs = String(answer).split(',').map(Number);
    FIELDS.forEach(([field, , unit, drift], i) => {
      if (Number.isNaN(theirs[i])) expect(ours[field], field).toBeNull();
      else expect(Math.abs(ours[field] / unit - theirs[i]), field).toBeLessThanOrEqual(drift);
    });
  });
});
