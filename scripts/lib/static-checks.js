import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CONDA } from './conda.js';
import { pythonTool } from './python.js';
import { CACHE, ROOT, SetupError, tool } from './shell.js';

/** The linters and the type checkers, slowest first. */
export function staticChecks() {
  if (!CONDA) console.error('The workflow is not checked: actionlint comes from conda-forge.');
  const renderer = ['--tsconfig', 'src/renderer/tsconfig.json', '--fail-on-warnings'];
  const cached = ['--cache', '--cache-location', join(CACHE, 'prettier')];
  return {
    eslint: [...tool('eslint'), '--max-warnings', '0', '.'],
    'svelte-check': [...tool('svelte-check'), ...renderer],
    tsc: tool('typescript', 'tsc'),
    prettier: [...tool('prettier'), '--check', '--log-level', 'warn', ...cached, '.'],
    'import circles': [...tool('dependency-cruiser', 'depcruise'), 'src'],
    mypy: [pythonTool('mypy')],
    'ruff check': [pythonTool('ruff'), 'check', '--quiet'],
    'ruff format': [pythonTool('ruff'), 'format', '--check', '--quiet'],
    ...(CONDA && { actionlint: [pythonTool('actionlint')] }),
  };
}

/**
 * Runs them all, side by side, and shows the output of those that fail.
 * @param {Record<string, string[]>} checks
 */
export async function runChecks(checks) {
  const waiting = Object.entries(checks).values();
  /** @type {string[]} */
  const failed = [];
  async function takeTurns() {
    for (const [name, [file = '', ...args]] of waiting) {
      const child = spawn(file, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'pipe'] });
      const [[code], ...said] = await Promise.all([
        once(child, 'close'),
        text(child.stdout),
        text(child.stderr),
      ]);
      console.error(code === 0 ? `  ok      ${name}` : `  FAILED  ${name}\n${said.join('')}`);
      if (code !== 0) failed.push(name);
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, takeTurns));
  if (failed.length > 0) throw new SetupError(`These checks failed: ${failed.join(', ')}.`);
}
