/** What `serve` and `metrics` share: where to listen, and listening there until a signal comes. */
import { once } from 'node:events';
import type { Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { InvalidArgumentError } from 'commander';

export interface Address {
  host: string;
  port: number;
}

export const LOOPBACK = '127.0.0.1';

export const inUrl = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

/** Reads a port, an address, or both. */
export function addressIn(given: string, usualPort: number): Address {
  const text = given.trim();
  if (isIPv6(text)) return { host: text, port: usualPort };
  const [match, bracketed, named, port = usualPort] =
    /^(?:\[([\da-f:.]+)\]|([\w.-]*))(?::(\d{1,5}))?$/i.exec(
      /^\d+$/.test(text) ? `:${text}` : text,
    ) ?? [];
  if (match && Number(port) <= 65_535)
    return { host: bracketed || named || LOOPBACK, port: Number(port) };
  throw new InvalidArgumentError(
    `Give a port such as ${usualPort}, or an address and a port such as 0.0.0.0:${usualPort}.`,
  );
}

/** Gives the address that it got. */
export async function listen(server: Server, { host, port }: Address): Promise<AddressInfo> {
  await once(server.listen(port, host), 'listening');
  return server.address() as AddressInfo;
}

export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());
  return stop.signal;
}

export async function closeWhen(stopped: AbortSignal, server: Server): Promise<void> {
  if (!stopped.aborted) await once(stopped, 'abort');
  server.close().closeAllConnections();
}
