/** Requests to `warpwatch serve`. They go to the page's own address, which has the token and any proxy's prefix. */
import { parse } from 'devalue';
import type { Reply } from '../../core/contracts/app-contract.ts';

export const NO_ANSWER = 'The server does not answer.';
/** A browser may fetch a download's data well after the click. */
const DOWNLOAD_KEPT_MS = 60_000;

/** Rejects with a message that is fit to show. */
export async function post(
  name: string,
  argument: unknown,
  signal?: AbortSignal,
): Promise<Response> {
  const response = await fetch(location.href, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ name, argument }),
    signal,
  }).catch(() => null);
  if (response?.ok) return response;
  const isRefusal =
    response &&
    response.status < 500 &&
    response.headers.get('Content-Type')?.startsWith('text/plain');
  throw new Error(isRefusal ? (await response.text()).trim() : NO_ANSWER);
}

async function valueOf<T>(response: Response): Promise<T> {
  const reply = parse(await response.text()) as Reply<T>;
  if ('error' in reply) throw new Error(reply.error);
  return reply.value;
}

export const call = async <T>(name: string, argument: unknown): Promise<T> =>
  valueOf(await post(name, argument));

export async function download(name: string, argument: unknown): Promise<void> {
  const response = await post(name, argument);
  const file = response.headers.get('Warpwatch-File');
  if (!file) return valueOf(response);
  const content = await response.blob().catch(() => {
    throw new Error('The download broke off, so nothing was saved. Try again.');
  });
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: decodeURIComponent(file) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_KEPT_MS);
}
