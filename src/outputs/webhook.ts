import { setTimeout as sleep } from 'node:timers/promises';
import { clamp } from '../core/clamp.ts';
import manifest from '../../package.json' with { type: 'json' };
import { causeOf, codeOf } from '../system/user-error.ts';
import type { Alert } from './alerts.ts';
import { requestOf, type Address } from './chat-formats.ts';

const TRY_MS = 8000;
const RETRY_SECONDS = [1, 4, 15];
const LONGEST_RETRY_SECONDS = 60;
/** Messages are kept this far apart, and further while they keep coming. */
const [LEAST_GAP_MS, MOST_GAP_MS] = [1000, 120_000];
const MAX_WAITING = 1000;
const CLOSE_MS = 15_000;
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;
const TROUBLE_FIRST: Alert['event'][] = [
  'failure',
  'stall',
  'nan',
  'memory',
  'overrun',
  'recovery',
  'end',
  'test',
];

/** Sends alerts to one address. It never throws, and none of its words show more of that than its host. */
export class Webhook {
  readonly #address: Address;
  readonly #warn: (message: string) => void;
  readonly #closing = new AbortController();
  readonly #onDelivery = new WeakMap<Alert, () => void>();
  #waiting: Alert[] = [];
  #sending: Promise<void> | null = null;
  #gapMs = LEAST_GAP_MS;
  #lastCause: string | undefined;
  #sentAt = -Infinity;

  /** Called for each message that arrives. */
  onSuccess: (() => void) | null = null;

  constructor(address: Address, warn: (message: string) => void) {
    this.#address = address;
    this.#warn = warn;
  }

  /** Never to be shown or stored. */
  get secretAddress(): string {
    return this.#address.url.href;
  }

  send(alert: Alert, onDelivery?: () => void): void {
    if (onDelivery) this.#onDelivery.set(alert, onDelivery);
    this.#waiting = [...this.#waiting, alert]
      .sort((a, b) => TROUBLE_FIRST.indexOf(a.event) - TROUBLE_FIRST.indexOf(b.event))
      .slice(0, MAX_WAITING);
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = null));
  }

  /** Tries once, and gives what went wrong, if anything did. */
  async test(): Promise<string | null> {
    const text = 'You will be told here when a run stalls, fails or ends.';
    const failure = await this.#post([
      { event: 'test', title: 'Warpwatch can reach you', text, run: null },
    ]);
    return failure && this.#explain(failure.cause);
  }

  /** Gives what is still waiting a last, bounded chance. */
  async close(): Promise<void> {
    this.#closing.abort();
    const over = new AbortController();
    const limit = sleep(CLOSE_MS, true, over).catch(() => false);
    const gaveUp = await Promise.race([this.#sending, limit]);
    over.abort();
    if (gaveUp) this.#warn(this.#explain(this.#lastCause ?? 'it did not answer'));
  }

  async #sendAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      const since = performance.now() - this.#sentAt;
      const { signal } = this.#closing;
      await sleep(Math.max(0, this.#gapMs - since), null, { signal }).catch(() => undefined);
      this.#gapMs = since > MOST_GAP_MS ? LEAST_GAP_MS : Math.min(MOST_GAP_MS, this.#gapMs * 2);
      await this.#deliver(this.#waiting.splice(0) as [Alert, ...Alert[]]);
      this.#sentAt = performance.now();
    }
  }

  async #deliver(alerts: [Alert, ...Alert[]]): Promise<void> {
    for (const seconds of [...RETRY_SECONDS, null]) {
      const failure = await this.#post(alerts);
      this.#lastCause = failure?.cause;
      if (!failure) this.onSuccess?.();
      if (!failure) return alerts.forEach((alert) => this.#onDelivery.get(alert)?.());
      if (seconds === null || failure.retrySeconds === null)
        return this.#warn(this.#explain(failure.cause));
      const waitSeconds = clamp(failure.retrySeconds, seconds, LONGEST_RETRY_SECONDS);
      await sleep(1000 * waitSeconds, null, { ref: false });
    }
  }

  async #post(
    alerts: [Alert, ...Alert[]],
  ): Promise<{ cause: string; retrySeconds: number | null } | null> {
    const { url, service } = this.#address;
    const { headers, body } = requestOf(service, alerts);
    try {
      if (url.username || url.password) {
        const login = decodeURIComponent(`${url.username}:${url.password}`);
        headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`;
      }
      const { EnvHttpProxyAgent, request } = await import('./http.ts');
      const dispatcher = new EnvHttpProxyAgent();
      const signal = AbortSignal.timeout(TRY_MS);
      const answer = await request(url.origin + url.pathname + url.search, {
        method: 'POST',
        headers: { ...headers, 'user-agent': `Warpwatch/${manifest.version}` },
        body,
        dispatcher,
        signal,
      });
      await answer.body.dump().finally(() => dispatcher.destroy());
      const { statusCode } = answer;
      if (statusCode < 300) return null;
      const mayPass = statusCode === 429 || statusCode === 408 || statusCode >= 500;
      return {
        cause: `it answered with status ${statusCode}`,
        retrySeconds: mayPass ? Number(answer.headers['retry-after']) || 0 : null,
      };
    } catch (error) {
      const isLate = (error as Error).name === 'TimeoutError';
      const cause = (error as NodeJS.ErrnoException).errno
        ? causeOf(error)
        : (codeOf(error) ?? 'the connection failed');
      return { cause: isLate ? `no answer in ${TRY_MS / 1000} s` : cause, retrySeconds: 0 };
    }
  }

  #explain(cause: string): string {
    const advice = UNKNOWN_AUTHORITY.test(cause)
      ? `Its certificate is from an unknown authority. Name that authority’s file in ${process.versions.electron ? 'SSL_CERT_FILE, or add it to the system’s' : 'NODE_EXTRA_CA_CERTS'}.`
      : 'Check the webhook’s address, and HTTPS_PROXY if you need a proxy.';
    return `A message to ${this.#address.url.host} was not delivered: ${cause}. ${advice}`;
  }
}
