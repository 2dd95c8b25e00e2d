/** Decides whether a request may be answered, by its token, its Host and its Origin. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

export interface Admission {
  token: string;
  /** The names and addresses by which this machine is reached. Any port will do: a forward changes it. */
  ownHosts: string[];
  /** Those that the user has named, for a proxy. */
  allowedHosts: string[];
}

const NO_TOKEN =
  'Open the whole address that "warpwatch serve" printed, with its token. Each start has a new one.';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Of a Host header, or of an Origin. Null if it is neither. */
function addressIn(text: string): URL | null {
  const url = text.includes('://') ? text : `http://${text}`;
  return URL.canParse(url) && !/[@\s]/.test(text) ? new URL(url) : null;
}

export const hostnameIn = (text: string): string | null => addressIn(text)?.hostname ?? null;

/** Null if it may. Only the holder of the token is told what else is wrong. */
export function refusalOf(
  token: unknown,
  headers: IncomingHttpHeaders,
  admission: Admission,
): string | null {
  if (typeof token !== 'string' || !timingSafeEqual(digest(token), digest(admission.token)))
    return NO_TOKEN;
  const isAllowed = (address: URL): boolean => admission.allowedHosts.includes(address.hostname);
  const isKnown = (address: URL): boolean =>
    isAllowed(address) || admission.ownHosts.includes(address.hostname);
  const stranger = (address: URL | null): string =>
    `This request came through an address that the server does not know. If that is your proxy, start it with: warpwatch serve --allow-host ${address?.hostname ?? '<name>'}`;

  const host = addressIn(headers.host ?? '');
  if (!host || !isKnown(host)) return stranger(host);
  if (headers.origin === undefined) return null;
  const origin = addressIn(headers.origin);
  if (!origin || !isKnown(origin)) return stranger(origin);
  // Another port of this machine may be another user's. Behind a proxy, only the browser can tell.
  const site = headers['sec-fetch-site'];
  const isOwnPage = site ? site === 'same-origin' : origin.host === host.host || isAllowed(origin);
  return isOwnPage ? null : 'Only the Warpwatch page may make requests.';
}
