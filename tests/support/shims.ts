import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { freshDir } from './logs.ts';
import { ROOT } from './scratch.ts';

/** Compiles a library from tests/support/shims, and returns its path for LD_PRELOAD. */
export function compileShim(name) {
  const library = join(freshDir(), `${name}.so`);
  const source = join(ROOT, 'tests', 'support', 'shims', `${name}.c`);
  execFileSync('cc', ['-shared', '-fPIC', '-o', library, source, '-ldl']);
  return library;
}
