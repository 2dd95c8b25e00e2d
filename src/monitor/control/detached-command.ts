/** Starts a command from the window. It has its own wrapper, and outlives the app. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { CommandSpec } from '../../core/contracts/command-spec.ts';
import { createEmptyLog } from '../../system/new-run.ts';
import { expandHome, runFiles } from '../../system/run-files.ts';
import { CLI_PATH } from '../../system/shipped-paths.ts';
import { UserError } from '../../system/user-error.ts';

export async function startDetached(spec: CommandSpec, dir: string, id: string): Promise<void> {
  const cwd = resolve(homedir(), expandHome(spec.folder));
  if (!(await stat(cwd).catch(() => null))?.isDirectory()) {
    throw new UserError(
      `There is no folder ${cwd}. Give one to run the command in, or none for your home.`,
    );
  }
  await createEmptyLog(dir, id);
  const output = await open(runFiles(dir, id).output, 'w');
  const shell = process.platform === 'win32' ? ['cmd.exe', '/d', '/s', '/c'] : ['/bin/sh', '-c'];
  const options = [
    '--quiet',
    `--dir=${dir}`,
    `--id=${id}`,
    `--name=${spec.line}`,
    ...(spec.blocks ? ['--blocks'] : []),
  ];
  try {
    const wrapper = spawn(
      process.execPath,
      [CLI_PATH, 'exec', ...options, '--', ...shell, spec.line],
      {
        cwd,
        detached: true,
        windowsHide: true,
        stdio: ['ignore', output.fd, output.fd],
        env: { ...process.env, ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: '1' }) },
      },
    );
    wrapper.unref();
    await once(wrapper, 'spawn');
  } finally {
    await output.close();
  }
}
