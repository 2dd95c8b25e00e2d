import { join } from 'node:path';
import { GPU_PYTHON } from '../scripts/lib/python.js';
import { ROOT } from '../scripts/lib/shell.js';
import { checkProgram, output, parseLines } from './harness.ts';
import { digits, type Benchmark, type Row } from './report.ts';

type KernelCost = { name: string } & Record<'ms' | 'ticks' | 'ratio' | 'mapped' | 'recipe', number>;
type PollerCost = Record<'coreShare' | 'cancelMs', number>;

async function results<T>(command: string, ...args: string[]): Promise<T[]> {
  return parseLines(await output(command, args));
}

function python<T>(script: string): Promise<T[]> {
  return results<T>(GPU_PYTHON, join(ROOT, 'bench', 'python', script));
}

// This one shows where the Ticker's own few instructions begin to count.
const WITHOUT_TARGET = 'walks of 32 steps, xorshift';

function kernelRow({ name, ms, ticks, ratio, mapped, recipe }: KernelCost): Row {
  const pace = `${digits(ms)} ms, ${digits(ticks / ms / 1000)} M ticks/s`;
  return {
    what: name,
    value: ratio,
    unit: '×',
    ...(name === WITHOUT_TARGET ? {} : { atMost: 1.01 }),
    beside: `block map ${digits(mapped)}×, usual recipe ${digits(recipe)}×; ${pace}`,
  };
}

const pollerRows = (sdk: string, { coreShare, cancelMs }: PollerCost): Row[] => [
  { what: `${sdk}: the poller`, value: coreShare * 100, unit: '% core', atMost: 1 },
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
    ...(await python<KernelCost>('track_cost.py')).map(({ ticks, ms, ratio }) => ({
      what: `${ticks.toLocaleString('en-US')} short PyTorch launches under track`,
      value: ratio,
      unit: '×',
      atMost: 1.02,
      beside: `${digits(ms)} ms without`,
    })),
    ...(await python<PollerCost>('poller_cost.py')).flatMap((cost) => pollerRows('Python', cost)),
  ],
};

type ValueCost = { what: string; ms: number; ratios: [number, number, number] };

export const valueCost: Benchmark = {
  needsGpu: true,
  measure: async () =>
    [
      ...(await results<ValueCost>(checkProgram('value_cost'))),
      ...(await python<ValueCost>('value_cost.py')),
    ].map(({ what, ms, ratios: [low, value, high] }) => ({
      what: `A value each ${digits(ms * 1000)} µs, in ${what}`,
      value,
      unit: '×',
      atMost: 1.01,
      beside: `middle half ${digits(low)}–${digits(high)}`,
    })),
};
