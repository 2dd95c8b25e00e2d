import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { resolveRunDir } from '../../system/run-files.ts';
import { START_SCRIPT } from '../../system/shipped-paths.ts';
import { UserError } from '../../system/user-error.ts';
import { dirOption, type CommonOptions } from '../options/common.ts';

const INSTALLED_APP = '/opt/Warpwatch/warpwatch-app';
const STARTUP_CHECK_MS = 1500;

export function appCommand(): Command {
  return new Command('app').description('open the window').addOption(dirOption()).action(app);
}

async function app({ dir }: CommonOptions): Promise<void> {
  const { DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY) {
    throw new UserError(
      'There is no display. Use "warpwatch serve" or "warpwatch watch" here, or add this machine as a host in the app on your own.',
    );
  }
  const env = {
    ...process.env,
    ...(dir && { WARPWATCH_DIR: resolveRunDir(dir) }),
    ELECTRON_RUN_AS_NODE: undefined,
  };
  if (existsSync(START_SCRIPT)) {
    process.exitCode =
      spawnSync(process.execPath, [START_SCRIPT], { env, stdio: 'inherit' }).status ?? 1;
    return;
  }
  const program = process.versions.electron ? process.execPath : INSTALLED_APP;
  if (!existsSync(program)) {
    throw new UserError(
      'This package has no window. "warpwatch serve" shows the same in a browser. Or install the desktop app.',
    );
  }
  // Chromium refuses to start its sandbox as root.
  const args = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const window = spawn(program, args, { env, detached: true, stdio: 'ignore' });
  const [code = 0] = await Promise.race([once(window, 'exit'), sleep(STARTUP_CHECK_MS, [])]);
  window.unref();
  if (code !== 0) throw new UserError(`The window did not open. Run ${program} to see why.`);
}
