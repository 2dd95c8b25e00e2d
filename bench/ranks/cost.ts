/** What the record of NCCL's calls costs a job. */
import { join } from 'node:path';
import { GPU_PYTHON } from '../../scripts/lib/python.js';
import { checkProgram, cliOutput, freshDir, WARPWATCH } from '../harness.ts';
import { digits, median, quantile, type Benchmark, type Row } from '../report.ts';
import { formatRatio, medianMs, ratioOf, takeTurns } from '../turns.ts';

const TURNS = 120;

async function callRow(what: string, variables: Record<string, string>): Promise<Row> {
  const command = ['exec', '--quiet', '--', checkProgram('nccl_scenarios'), 'call_cost'];
  const rounds = (await cliOutput(command, freshDir(), variables))
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map((ns) => Number(ns) / 1000));
  const added = rounds.map(([bare = NaN, recorded = NaN]) => recorded - bare);
  const quartiles = [0.25, 0.75].map((share) => digits(quantile(added, share))).join(' to ');
  const bare = digits(median(rounds.map(([time = NaN]) => time)));
  return {
    ...{ what: `recording a call, on ${what}`, value: median(added), unit: 'µs', atMost: 1 },
    beside: `quartiles ${quartiles}; the call alone takes ${bare} µs`,
  };
}

async function stepRow(): Promise<Row> {
  const job = (): string[] => [
    ...[GPU_PYTHON, join(import.meta.dirname, 'ddp_turns.py'), join(freshDir(), 'store')],
  ];
  const { plain, again, watched } = await takeTurns(
    { plain: job(), again: job(), watched: [...WARPWATCH, 'exec', '--quiet', '--', ...job()] },
    TURNS,
  );
  const ratio = ratioOf(watched, plain);
  return {
    ...{ what: 'a DDP step of two ranks, under exec', value: ratio.value, unit: '×', atMost: 1.01 },
    beside: `${formatRatio(ratio)}; plain against plain ${formatRatio(ratioOf(again, plain))}; ${medianMs(plain)} a turn`,
  };
}

export const ncclCost: Benchmark = {
  async *measure({ hasGpu }) {
    yield await callRow('the scripted NCCL', {
      ...{ LD_LIBRARY_PATH: checkProgram('scripted-driver'), SCRIPTED_NCCL: 'instant' },
    });
    if (!hasGpu) return;
    yield await callRow('real NCCL', { NCCL_SOCKET_IFNAME: 'lo', NCCL_IB_DISABLE: '1' });
    yield await stepRow();
  },
};
