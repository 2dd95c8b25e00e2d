import { join } from 'node:path';
import { GPU_PYTHON } from '../scripts/lib/python.js';
import { ROOT } from '../scripts/lib/shell.js';
import { checkProgram, output, parseLines } from './harness.ts';
import { digits, type Benchmark, type Row } from './report.ts';

type Spread = [low: number, median: number, high: number];
type Cost = { ms: number; ratios: Spread; bare?: Spread };
type KernelCost = Cost & { name: string; ticks: number; mapped: Spread; recipe: number };
type PollerCost = { percents: Spread; cancelMs: number; bare?: number };

const between = ([low, , high]: Spread): string => `${digits(low)}–${digits(high)}`;

function costRow(what: string, { ratios, bare }: Cost, ...more: string[]): Row {
  const floor = bare ? [`bare ${digits(bare[1])}× (${between(bare)})`] : [];
  const beside = [`middle half ${between(ratios)}`, ...floor, ...more].join('; ');
  return { what, value: ratios[1], unit: '×', beside };
}

async function results<T>(command: string, ...args: string[]): Promise<T[]> {
  return parseLines(await output(command, args));
}

function python<T>(script: string): Promise<T[]> {
  return results<T>(GPU_PYTHON, join(ROOT, 'bench', 'python', script));
}

// This one shows where the Ticker's own few instructions begin to count.
const WITHOUT_TARGET = 'walks of 32 steps, xorshift';

function kernelRow(cost: KernelCost): Row {
  const { name, ms, ticks, mapped, recipe } = cost;
  const others = `block map ${digits(mapped[1])}×, usual recipe ${digits(recipe)}×`;
  const pace = `${digits(ms)} ms, ${digits(ticks / ms / 1000)} M ticks/s`;
  return {
    ...costRow(name, cost, others, pace),
    atMost: name === WITHOUT_TARGET ? undefined : 1.01,
  };
}

const pollerRows = (sdk: string, { percents, cancelMs, bare }: PollerCost): Row[] => [
  {
    what: `${sdk}: the poller`,
    value: percents[1],
    unit: '% core',
    atMost: 1,
    beside: between(percents) + (bare === undefined ? '' : `; a bare thread ${digits(bare)}%`),
  },
  { what: `${sdk}: cancel to kernel end, worst of 20`, value: cancelMs, unit: 'ms', atMost: 30 },
];

export const cppCost: Benchmark = {
  needsGpu: true,
  measure: async () => [
    ...(await results<KernelCost>(checkProgram('kernel_cost'))).map(kernelRow),
    ...(await results<PollerCost>(checkProgram('poller_cost'))).flatMap((cost) =>
      pollerRows('C++', cost),
    ),
  ],
};

export const pythonCost: Benchmark = {
  needsGpu: true,
  measure: async () => [
    ...(await python<KernelCost>('matmul_cost.py')).map(kernelRow),
    ...(await python<Cost & { ticks: number }>('track_cost.py')).map((cost) => {
      const what = `${cost.ticks.toLocaleString('en-US')} short PyTorch launches under track`;
      return { ...costRow(what, cost, `${digits(cost.ms)} ms without`), atMost: 1.02 };
    }),
    ...(await python<PollerCost>('poller_cost.py')).flatMap((cost) => pollerRows('Python', cost)),
  ],
};

type ValueCost = Cost & { what: string };

export const valueCost: Benchmark = {
  needsGpu: true,
  measure: async () =>
    [
      ...(await results<ValueCost>(checkProgram('value_cost'))),
      ...(await python<ValueCost>('value_cost.py')),
    ].map((cost) => ({
      ...costRow(`A value each ${digits(cost.ms * 1000)} µs, in ${cost.what}`, cost),
      atMost: 1.01,
    })),
};
