/** Serves the window's files from a scheme of our own: a file: page could read the whole disk. */
import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { protocol } from 'electron';

const SCHEME = 'warpwatch';
export const APP_URL = `${SCHEME}://app/`;

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'", // the terminal writes its own style sheet
  "font-src 'self'",
  "img-src 'self' blob:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

/** Must come before the app is ready. */
export function declareAppScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true } },
  ]);
}

export function serveAppFiles(root: string): void {
  protocol.handle(SCHEME, async ({ url }) => {
    // The URL parser has resolved every "..", and the path is not decoded, so it stays under root.
    const { pathname } = new URL(url);
    const type = CONTENT_TYPES[extname(pathname)];
    const body = type && (await readFile(join(root, pathname)).catch(() => null));
    if (!type || !body) return new Response(null, { status: 404 });
    return new Response(body, {
      headers: { 'Content-Type': type, 'Content-Security-Policy': CONTENT_SECURITY_POLICY },
    });
  });
}
