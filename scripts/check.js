// npm run check: the lint, the types and the fast tests, for use between edits.
import { prepareChecks } from './lib/prepare-checks.js';
import { announce, main, tool } from './lib/shell.js';
import { runChecks, staticChecks } from './lib/static-checks.js';

await main(async () => {
  await prepareChecks();
  announce('Lint, types and the fast tests');
  const fastTests = [...tool('vitest'), 'run', 'tests/unit', 'tests/protocol'];
  await runChecks({ 'fast tests': fastTests, ...staticChecks() });
});
