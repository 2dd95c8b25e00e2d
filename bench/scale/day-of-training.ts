/** A made-up log of a day's training under `exec`. Its figures are noisy, so it packs as badly as a real one. */
const DAY = 86_400;
const GIB = 2 ** 30;
const TOTAL = 900_000;
export const SPIKE = { t: 40_000, loss: 55 };
export const STANDSTILL = { from: 60_000, to: 61_000 };

export function* dayOfTraining(): Generator<object> {
  let seed = 1;
  const noise = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const about = (value: number): number => Number((value * (0.9 + 0.2 * noise())).toPrecision(6));
  const startedAt = '2026-03-01T08:00:00Z';
  yield {
    type: 'start',
    format: 1,
    name: 'python pretrain.py',
    unit: 'launches',
    startedAt,
    stallAfter: 300,
  };
  let [steps, launched, busySeconds] = [0, 0, 0];
  for (let second = 1; second <= DAY; second++) {
    const t = Number((second - noise() / 10).toFixed(3));
    const isStill = t > STANDSTILL.from && t < STANDSTILL.to;
    if (!isStill) {
      steps = Math.min(TOTAL, steps + Math.round(about(10.6)));
      launched += Math.round(about(9000));
      busySeconds += about(0.8);
    }
    if (!isStill && second % 4 === 0) {
      const count = { bar: '7.1', source: 'fit', unit: 'steps', site: 1, initial: 0, began: 0 };
      yield { type: 'progress', t, ...count, total: TOTAL, done: steps, movedAt: t };
      const loss = second === SPIKE.t ? SPIKE.loss : about(2 + 8 / Math.sqrt(1 + second / 500));
      const values = { loss, grad_norm: about(0.5), learning_rate: about(3e-4) };
      for (const [name, value] of Object.entries(values)) yield { type: 'value', t, name, value };
    }
    if (second % 20 === 0) {
      yield {
        type: 'activity',
        t,
        verdict: 'worked',
        launched,
        busySeconds,
        copiedBytes: 512 * launched,
      };
      const busy = isStill ? 0 : about(0.8);
      yield { type: 'usage', t: second, since: second - 20, shares: { busy, loading: 1 - busy } };
      yield { type: 'memory', t, bytes: Math.round(about(40) * GIB), limitBytes: 80 * GIB };
      yield {
        type: 'sensors',
        t,
        utilisationPercent: about(80),
        celsius: about(70),
        watts: about(500),
      };
    }
    yield { t, done: launched };
  }
  yield { type: 'end', t: DAY, done: launched, outcome: 'done' };
}
