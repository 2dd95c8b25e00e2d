// Builds the views as one HTML file, for `warpwatch serve` and for reports.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { announce, OUT, ROOT } from './shell.js';

/**
 * It lets only this one script run, and loads nothing.
 * @param {string} script
 */
const policyFor = (script) =>
  [
    "default-src 'none'",
    `script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    "connect-src 'self'",
    "style-src 'unsafe-inline'", // the terminal writes its own style sheet
    'font-src data:',
    'img-src blob: data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');

export async function buildPage() {
  announce('Building the page for browsers');
  const { build } = await import('vite');
  const { svelte } = await import('@sveltejs/vite-plugin-svelte');
  const { viteSingleFile } = await import('vite-plugin-singlefile');
  const outDir = join(OUT, 'page');
  await build({
    configFile: false,
    root: join(ROOT, 'src', 'renderer', 'web'),
    logLevel: 'warn',
    plugins: [svelte({ configFile: false }), viteSingleFile()],
    build: { outDir, emptyOutDir: true, modulePreload: false },
  });
  const path = join(outDir, 'index.html');
  const page = readFileSync(path, 'utf8');
  const [, script = ''] = /<script type="module"[^>]*>(.*)<\/script>/s.exec(page) ?? [];
  const icon = readFileSync(join(ROOT, 'build', 'icon.svg'), 'base64');
  const head = `<meta http-equiv="Content-Security-Policy" content="${policyFor(script)}" />
    <link rel="icon" href="data:image/svg+xml;base64,${icon}" />`;
  writeFileSync(path, page.replace('<title>', `${head}\n    <title>`));
}
