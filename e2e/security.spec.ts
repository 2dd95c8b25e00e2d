import { logPaths } from '../tests/support/logs.ts';
import { expect, test } from './fixtures.ts';

test('the page is sandboxed, isolated, and has no Node', async ({ app }) => {
  const preferences = await app.electron.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].webContents.getLastWebPreferences(),
  );
  expect(preferences).toMatchObject({ sandbox: true, contextIsolation: true });
  await expect(app.page.getByText('No runs yet')).toBeVisible();
  expect(await app.page.evaluate(() => [typeof require, typeof process])).toEqual([
    'undefined',
    'undefined',
  ]);
});

test('the content security policy stops an inline script', async ({ app }) => {
  await expect(app.page.getByText('No runs yet')).toBeVisible();
  const directive = await app.page.evaluate(
    () =>
      new Promise((resolve) => {
        const { document } = globalThis;
        document.addEventListener('securitypolicyviolation', (event) =>
          resolve(event.effectiveDirective),
        );
        document.head.append(Object.assign(document.createElement('script'), { text: 'void 0' }));
      }),
  );
  expect(directive).toBe('script-src-elem');
  await expect.poll(() => app.complaints.pop()).toContain('Content Security Policy');
});

test('malformed requests are refused', async ({ app }) => {
  await expect(app.page.getByText('No runs yet')).toBeVisible();
  const spec = { workload: 'counter', backend: 'cpu', device: null, seconds: 1 };
  for (const request of [
    ['launch', { ...spec, workload: 'sh' }],
    ['launch', { ...spec, seconds: 1e12 }],
    ['cancel', { id: 1 }],
    ['picture', '../outside'],
    ['constructor', null],
  ]) {
    const reply = await app.page.evaluate((args) => globalThis.warpwatch.request(...args), request);
    expect(reply).toEqual({ error: expect.any(String) });
  }
  expect(logPaths(app.dir)).toEqual([]);
});
