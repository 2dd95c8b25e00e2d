/** What the record of NCCL's calls costs a job. */
import { join } from 'node:path';
import { GPU_PYTHON } from '../../scripts/lib/python.js';
import { checkProgram, freshDir, WARPWATCH } from '../harness.ts';
import { digits, median, quantile, type Benchmark, type Row } from '../report.ts';
import { formatRatio, medianMs, ratioOf, takeTurns } from '../turns.ts';

const TURNS = 48;

/** Two plain copies show how alike equal programs come out. */
const withAndWithout = (job: () => string[], first: string[] = []) =>
  takeTurns(
    {
      ...{ plain: [...first, ...job()], again: [...first, ...job()] },
      watched: [...first, ...WARPWATCH, 'exec', '--quiet', '--', ...job()],
    },
    TURNS,
  );

/** It includes the hook on the launch that the call makes. */
async function callRow(what: string, variables: string[]): Promise<Row> {
  const job = (): string[] => [checkProgram('nccl_scenarios'), 'call_cost'];
  const { plain, again, watched } = await withAndWithout(job, ['env', ...variables]);
  const addedIn = (seconds: number[]): number[] =>
    seconds.map((one, turn) => 1e6 * (one - (plain[turn] ?? NaN)));
  const added = addedIn(watched);
  const quartiles = [0.25, 0.75].map((share) => digits(quantile(added, share))).join(' to ');
  return {
    ...{ what: `exec adds to a call of ${what}`, value: median(added), unit: 'µs', atMost: 1 },
    beside: `quartiles ${quartiles}; plain against plain ${digits(median(addedIn(again)))}; ${digits(1e6 * median(plain))} µs bare`,
  };
}

async function stepRow(): Promise<Row> {
  const job = (): string[] => [
    ...[GPU_PYTHON, join(import.meta.dirname, 'ddp_turns.py'), join(freshDir(), 'store')],
  ];
  const { plain, again, watched } = await withAndWithout(job);
  const ratio = ratioOf(watched, plain);
  return {
    ...{ what: 'a DDP step of two ranks, under exec', value: ratio.value, unit: '×', atMost: 1.01 },
    beside: `${formatRatio(ratio)}; plain against plain ${formatRatio(ratioOf(again, plain))}; ${medianMs(plain)} a turn`,
  };
}

export const ncclCost: Benchmark = {
  async *measure({ hasGpu }) {
    const scripted = `LD_LIBRARY_PATH=${checkProgram('scripted-driver')}`;
    yield await callRow('the scripted NCCL', [scripted, 'SCRIPTED_NCCL=instant']);
    if (!hasGpu) return;
    yield await callRow('real NCCL', ['NCCL_SOCKET_IFNAME=lo', 'NCCL_IB_DISABLE=1']);
    yield await stepRow();
  },
};
