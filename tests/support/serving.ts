import { request } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { parse } from 'devalue';
import { startCli, until } from './processes.ts';

/** Adds its address, and ways to ask it, to a `warpwatch serve` that has been started. */
export async function onceServing(server) {
  await until(() => server.stdout.includes('\n') || server.code !== undefined);
  if (server.code !== undefined) throw new Error(server.stderr);
  const url = new URL(server.stdout.split('\n')[0]);
  // fetch would not send another Host.
  const ask = ({ path = url.pathname + url.search, headers = {}, body } = {}) =>
    new Promise((resolve, reject) => {
      const options = {
        path,
        method: body ? 'POST' : 'GET',
        headers: { 'Content-Type': 'application/json', ...headers },
      };
      request(url, options, async (response) => {
        const bytes = Buffer.concat(await response.toArray());
        resolve({
          status: response.statusCode,
          headers: response.headers,
          bytes,
          text: bytes.toString(),
        });
      })
        .on('error', reject)
        .end(body && (typeof body === 'string' ? body : JSON.stringify(body)));
    });
  return Object.assign(server, {
    url,
    ask,
    call: async (name, argument) => parse((await ask({ body: { name, argument } })).text),
    changes: async (cursor = null, focus = []) =>
      JSON.parse((await ask({ body: { name: 'changes', argument: { cursor, focus } } })).text),
  });
}

export const startServer = (flags = [], options = {}) =>
  onceServing(startCli(['serve', '--port', '0', ...flags], options));

export const dataIn = (html) =>
  gunzipSync(Buffer.from(/id="warpwatch-report"[^>]*>([^<]*)/.exec(html)[1], 'base64')).toString();
