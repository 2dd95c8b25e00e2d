import type { Lane } from '../src/core/lab/lane.ts';
import { laneSource, laneTitle } from '../src/core/lab/words.ts';
import type { Snapshot } from '../src/core/snapshot/snapshot.ts';
import { cliJson } from './harness.ts';
import { digits, formatRange, median, type Benchmark, type Row } from './report.ts';

export const labFirstUpdate: Benchmark = {
  async measure() {
    const lanes = await cliJson<Lane>('lab');
    return lanes
      .filter(({ lane }) => lane !== 'unflushed')
      .map((lane) => ({
        what: `First update, ${laneTitle(lane.lane, lane.knobs)}`,
        value: (lane.firstUpdateAt ?? Infinity) * 1000,
        unit: 'ms',
        atMost: 50,
        beside: laneSource(lane),
      }));
  },
};

const SIZES = { photons: '60000000000', matmul: '2000', mandelbrot: '160000' };

export const slicing: Benchmark = {
  needsGpu: true,
  async measure() {
    const rows: Row[] = [];
    for (const [workload, size] of Object.entries(SIZES)) {
      const run = async (...flags: string[]): Promise<Snapshot | undefined> =>
        (
          await cliJson<Snapshot>('run', workload, '--backend', 'cuda', '--size', size, ...flags)
        ).at(-1);
      const ratios: number[] = [];
      let facts = '';
      for (let pair = 0; pair < 3; pair++) {
        const [whole, sliced] = [await run(), await run('--slice')];
        const seconds = whole?.elapsedSeconds ?? NaN;
        ratios.push((sliced?.elapsedSeconds ?? NaN) / seconds);
        facts = `${digits(seconds)} s; ${sliced?.results.launches} launches`;
      }
      rows.push({
        what: `${workload} in slices, over one launch`,
        value: median(ratios),
        unit: '×',
        atMost: 1.02,
        beside: `${formatRange(ratios)}; ${facts}`,
      });
    }
    return rows;
  },
};
