import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { announce, npm, ROOT, runLine } from './shell.js';

/** Installs the locked dependencies, unless those are the ones installed. */
export function ensureNodeModules() {
  const stamp = join(ROOT, 'node_modules', '.lock-hash');
  const lock = readFileSync(join(ROOT, 'package-lock.json'));
  const hash = createHash('sha256').update(lock).digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return;

  announce('Installing the npm packages');
  runLine(npm('ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'));
  writeFileSync(stamp, hash);
}
