import { defineConfig } from 'vitest/config';

// The rest lean on POSIX signals, pipes and /proc.
const ON_WINDOWS = [
  'tests/{unit,gpu}/*.test.ts',
  'tests/sdk/scripted.test.ts',
  'tests/cli/{lab,logs}.test.ts',
];

export default defineConfig({
  test: {
    include: process.platform === 'win32' ? ON_WINDOWS : ['tests/**/*.test.ts'],
    // It takes minutes and needs root, so it has a command of its own.
    exclude: process.env.WARPWATCH_TEST_SLURM ? [] : ['tests/slurm/**'],
    globalSetup: 'tests/support/scratch.ts',
    setupFiles: 'tests/support/setup.ts',
    // No test is timed. This only keeps a hang from lasting.
    testTimeout: 90_000,
    // Workloads take every core, or the whole GPU.
    fileParallelism: false,
  },
});
