import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { ElectronApplication, Page } from '@playwright/test';
import { launchElectron } from '../scripts/lib/launch-electron.js';
import { PYTHON_SDK } from '../scripts/lib/python.js';
import { ROOT } from '../scripts/lib/shell.js';

const scratch = mkdtempSync(join(tmpdir(), 'warpwatch-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const CLI = join(ROOT, 'bin', 'warpwatch.js');
export const freshDir = (): string => mkdtempSync(join(scratch, 'dir-'));
export const checkProgram = (name: string): string => join(ROOT, 'out', 'checks', name);

export const parseLines = <T>(text: string): T[] =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as T);

/** A program's stdout. Its runs go to `dir`. */
export async function output(
  command: string,
  args: string[],
  dir = freshDir(),
  more: Record<string, string> = {},
): Promise<string> {
  const env = { ...process.env, WARPWATCH_DIR: dir, PYTHONPATH: PYTHON_SDK, ...more };
  return (await promisify(execFile)(command, args, { env, maxBuffer: 1 << 30 })).stdout;
}

export async function cliJson<T>(...args: string[]): Promise<T[]> {
  return parseLines(await output(process.execPath, [CLI, ...args, '--json']));
}

export async function withApp<T>(
  options: { dir: string; entry?: string; env?: Record<string, string> },
  use: (page: Page, electron: ElectronApplication) => Promise<T>,
): Promise<T> {
  const electron = await launchElectron({ ...options, profile: freshDir() });
  try {
    return await use(await electron.firstWindow(), electron);
  } finally {
    await electron.close();
  }
}
