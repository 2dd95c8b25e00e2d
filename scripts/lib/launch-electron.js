import { _electron } from '@playwright/test';
import { findElectron, SANDBOX_FLAGS } from './electron-runtime.js';
import { ROOT } from './shell.js';

/**
 * Starts the real app under Playwright, for tests and benchmarks.
 * @param {{ dir: string, profile: string, env?: Record<string, string>, entry?: string }} options
 */
export function launchElectron({ dir, profile, env = {}, entry = ROOT }) {
  return _electron.launch({
    executablePath: findElectron(),
    colorScheme: null,
    args: [entry, `--user-data-dir=${profile}`, ...SANDBOX_FLAGS],
    env: { ...process.env, WARPWATCH_DIR: dir, XDG_CACHE_HOME: profile, ...env },
  });
}
