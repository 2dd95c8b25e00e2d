import type { Waits } from './model.ts';

/** Whether the job compiles or imports, which it does once and not in each step. */
export const isPreparing = (waits: Waits | null | undefined): boolean =>
  !!waits?.ends.some(
    ({ doing, thread }) =>
      doing === 'compiling' ||
      thread.frames?.some(({ file }) => file.startsWith('<frozen importlib')),
  );
