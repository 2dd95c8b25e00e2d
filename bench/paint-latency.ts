import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { checkProgram, freshDir, output, withApp } from './harness.ts';
import { digits, median, quantile, type Benchmark, type Row } from './report.ts';

interface Paint {
  count: number;
  at: number;
}

// A task posted from an animation frame runs once that frame has been painted.
const RECORD_PAINTS = `
  globalThis.paints = [];
  requestAnimationFrame(function frame() {
    const count = parseInt(document.querySelector('[role=progressbar]')?.ariaValueText);
    scheduler.postTask(() => paints.push({ count, at: performance.timeOrigin + performance.now() }));
    requestAnimationFrame(frame);
  })`;

/** From each tick of a program that writes to `dir`, to the first paint that shows it. */
export async function paintDelays(
  page: Page,
  backend: string,
  dir: string,
): Promise<{ delays: number[]; frame: number }> {
  await page.evaluate(RECORD_PAINTS);
  const ticks = (await output(checkProgram('timed_ticks'), [backend], dir)).trim().split('\n');
  while (!(await page.evaluate(`paints.at(-1).count === ${ticks.length}`))) await sleep(20);
  const paints = await page.evaluate<Paint[]>('paints');
  const delays = ticks.map(
    (at, i) => (paints.find(({ count }) => count > i)?.at ?? Infinity) - Number(at),
  );
  const frame = median(paints.slice(1).map(({ at }, i) => at - (paints[i]?.at ?? NaN)));
  return { delays, frame };
}

async function measureFrom(backend: 'cuda' | 'cpu'): Promise<Row> {
  const dir = freshDir();
  return withApp({ dir }, async (page) => {
    await page.getByText('No runs yet').waitFor();
    const { delays, frame } = await paintDelays(page, backend, dir);
    const value = quantile(delays, 0.95);
    return {
      what: `${backend === 'cuda' ? 'GPU' : 'CPU'} tick to painted bar, 95th percentile`,
      value,
      unit: 'ms',
      atMost: 50,
      beside: `${digits(value / frame)} frames; median ${digits(median(delays))} ms`,
    };
  });
}

export const paintLatency: Benchmark = {
  async measure({ hasGpu }) {
    return [await measureFrom('cpu'), ...(hasGpu ? [await measureFrom('cuda')] : [])];
  },
};
