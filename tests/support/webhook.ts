import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A server on loopback. `answer` is given each request's response and number. */
export async function startHook(answer = (response) => response.end()) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    requests.push({ url, headers, body: await text(request), at: performance.now() });
    answer(response, requests.length);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => (server.closeAllConnections(), server.close());
  onTestFinished(close);
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    server,
    requests,
    origin,
    close,
    url: `${origin}/hooks/s3cret`,
    json: () => requests.map(({ body }) => JSON.parse(body)),
  };
}
