/** Where one Python process's threads were at each tick. */
import * as z from 'zod';
import { positionOf, type Position } from '../../core/idle/stacks.ts';
import { SamplerFile } from '../parts/sampler-file.ts';

const frame = z.object({
  file: z.string(),
  line: z.int().nullable(),
  function: z.string(),
  isOwn: z.boolean(),
});
/**
 * A sample is its first and last tick, and then each thread's handle and its stack's index. The handle
 * of a thread that rests is negative.
 */
const batch = z.object({
  frames: z.array(frame),
  stacks: z.array(z.array(z.int())),
  samples: z.array(z.array(z.number()).min(2)),
});
const schema = z.object({
  pid: z.int(),
  at: z.number(),
  capShare: z.number().catch(0),
  capBytes: z.number().catch(0),
  /** Of its bars, where they are ahead of what it has sent. */
  counts: z.record(z.string(), z.number()).catch({}),
  batches: z.array(batch),
});
const TICKS_FILE = { name: 'warpwatch-ticks-', schema };
/** A sampler skips at most this many ticks. A longer gap means that samples were lost. */
const LONGEST_STRIDE = 25;

export interface Sample {
  first: number;
  last: number;
  /** By their handles, the main thread first. */
  threads: Map<number, Position>;
}

export class PythonTicks {
  /** The latest tick that has been read. */
  lastTick = 0;
  isOpen = true;
  isWorker = false;
  /** On the wall clock. A source file that changed later is not what the process runs. */
  readonly foundAt = Date.now();
  readonly #file: SamplerFile<z.output<typeof schema>>;
  readonly #samples: Sample[] = [];

  private constructor(file: SamplerFile<z.output<typeof schema>>) {
    this.#file = file;
  }

  static find(pid: number): PythonTicks | null {
    const file = SamplerFile.find(TICKS_FILE, pid);
    return file && new PythonTicks(file);
  }

  /** `at` is when they were read, on the monotonic clock. */
  get unsent(): { counts: Record<string, number>; at: number } {
    return this.#file.latest ?? { counts: {}, at: 0 };
  }

  /** The framework's cap on GPU memory, if it has one. */
  capOn(cardBytes: number): number | null {
    const { capShare = 0, capBytes = 0 } = this.#file.latest ?? {};
    return capBytes || capShare * cardBytes || null;
  }

  read(isRoughEnough: boolean): void {
    if (!this.isOpen) return;
    this.isOpen = this.#file.isStillTheirs;
    for (const { frames, stacks, samples } of this.#file.read()?.batches ?? []) {
      if ((samples.at(-1)?.[1] ?? 0) <= this.lastTick) continue;
      const positions = stacks.map(
        (stack) => stack.length > 0 && positionOf(stack.flatMap((at) => frames[at] ?? [])),
      );
      for (const [first = 0, last = 0, ...pairs] of samples) {
        const threads = new Map<number, Position>();
        for (let at = 0; at < pairs.length; at += 2) {
          const position = positions[pairs[at + 1] ?? 0];
          const handle = pairs[at] ?? 0;
          if (position)
            threads.set(Math.abs(handle), handle < 0 ? { ...position, isResting: true } : position);
        }
        this.#samples.push({ first, last, threads });
        this.lastTick = last;
        this.isWorker = !!threads.values().next().value?.isWorker;
      }
    }
    if (this.isOpen) this.#file.tell(this.lastTick + (isRoughEnough ? 0.5 : 0));
    else this.#file.close();
  }

  /** The sample of this tick or, if that was skipped, the next. Earlier ones are dropped. */
  take(tick: number): Sample | null {
    while ((this.#samples[0]?.last ?? tick) < tick) this.#samples.shift();
    const [sample] = this.#samples;
    return sample && sample.first - tick <= LONGEST_STRIDE ? sample : null;
  }
}
