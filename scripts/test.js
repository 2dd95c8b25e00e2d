// npm test
import { withDisplay } from './lib/display.js';
import { prepareChecks } from './lib/prepare-checks.js';
import { announce, main, runLine, tool } from './lib/shell.js';
import { runChecks, staticChecks } from './lib/static-checks.js';

await main(async () => {
  await prepareChecks({ wine: true });

  announce('Lint and types');
  await runChecks(staticChecks());

  announce('Unit, native and command-line tests (those for a GPU are skipped without one)');
  runLine([...tool('vitest'), 'run']);

  announce('The window');
  runLine(withDisplay([...tool('@playwright/test', 'playwright'), 'test']));
});
