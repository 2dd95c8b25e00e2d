/**
 * Compares programs that stay alive together and take short turns, so that a machine's drift falls
 * on all alike. For each line on its stdin, a program does one turn and prints its seconds.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { freshDir } from './harness.ts';
import { mean, median } from './report.ts';

const WARM_UP_TURNS = 3;
/** This share of the pairs is dropped at each end, since another process can take a whole turn. */
const TRIMMED_SHARE = 0.1;

function startPlayer([program = '', ...args]: string[]) {
  const env = { ...process.env, WARPWATCH_DIR: freshDir() };
  const child = spawn(program, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async play(): Promise<number> {
      child.stdin.write('\n');
      for (;;) {
        const { value, done } = await lines.next();
        if (done) throw new Error(`${args.join(' ')} ended before its turn.`);
        if (Number(value) > 0) return Number(value);
      }
    },
    end: () => (child.stdin.end(), once(child, 'close')),
  };
}

/** Each program's seconds in each turn. */
export async function takeTurns<Name extends string>(
  commands: Record<Name, string[]>,
  turns: number,
): Promise<Record<Name, number[]>> {
  const players = Object.entries<string[]>(commands).map(([name, command]) => ({
    ...{ name, seconds: [] as number[] },
    ...startPlayer(command),
  }));
  for (let turn = -WARM_UP_TURNS; turn < turns; turn++) {
    // Each program follows each other equally often.
    const order = turn % 2 ? players : players.toReversed();
    for (const player of [
      ...order.slice(turn % order.length),
      ...order.slice(0, turn % order.length),
    ]) {
      const seconds = await player.play();
      if (turn >= 0) player.seconds.push(seconds);
    }
  }
  await Promise.all(players.map((player) => player.end()));
  return Object.fromEntries(players.map(({ name, seconds }) => [name, seconds])) as Record<
    Name,
    number[]
  >;
}

export interface Ratio {
  value: number;
  /** Its standard error. */
  error: number;
}

/** The trimmed mean of the turns' ratios. */
export function ratioOf(seconds: number[], plain: number[]): Ratio {
  const all = seconds.map((one, turn) => one / (plain[turn] ?? NaN)).sort((a, b) => a - b);
  const cut = Math.floor(TRIMMED_SHARE * all.length);
  const kept = all.slice(cut, all.length - cut);
  const clamped = all.map((one) => Math.min(Math.max(one, kept[0] ?? one), kept.at(-1) ?? one));
  const middle = mean(clamped);
  const spread = Math.sqrt(mean(clamped.map((one) => (one - middle) ** 2)));
  return { value: mean(kept), error: spread / (1 - 2 * TRIMMED_SHARE) / Math.sqrt(all.length) };
}

export const formatRatio = ({ value, error }: Ratio): string =>
  `${value.toFixed(4)} ± ${error.toFixed(4)}`;

export const medianMs = (seconds: number[]): string => `${(1000 * median(seconds)).toFixed(1)} ms`;
