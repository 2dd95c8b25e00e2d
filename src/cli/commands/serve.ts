import { randomBytes } from 'node:crypto';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { Monitor } from '../../monitor/monitor.ts';
import { hostnameIn } from '../../serve/admission.ts';
import { Audience } from '../../serve/audience.ts';
import { readPage } from '../../system/page.ts';
import { causeOf, codeOf, UserError } from '../../system/user-error.ts';
import {
  addressIn,
  closeWhen,
  inUrl,
  listen,
  LOOPBACK,
  stopSignal,
  type Address,
} from '../listening.ts';
import { addPlaceOptions, placesOf, type PlacesOptions } from '../options/places.ts';

interface ServeOptions extends PlacesOptions {
  port?: number;
  listen?: Address;
  allowHost?: string[];
}

const USUAL_PORT = 9840;
const PORTS_TRIED = 50;
const NO_PORT = -1;
const MOST_CONNECTIONS = 256;
/** Longer than a look at a job can take. A viewer that stops reading is dropped after it. */
const SILENT_CONNECTION_MS = 300_000;
const LOOPBACK_NAMES = ['localhost', LOOPBACK, '[::1]'];

export function serveCommand(): Command {
  const command = new Command('serve')
    .description('show the runs in a browser')
    .option('--port <n>', `the port (default: the first free one from ${USUAL_PORT})`, port)
    .option('--listen <address>', `listen here, such as 0.0.0.0, and not on ${LOOPBACK}`, (text) =>
      address(text),
    )
    .option(
      '--allow-host <name>',
      'a proxy’s or another name for this machine; can be repeated',
      addHost,
    )
    .addHelpText('after', '\nIts address has a random token, unless WARPWATCH_TOKEN gives one.')
    .action(serve);
  return addPlaceOptions(command);
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError(`Give a port such as ${USUAL_PORT}, or 0 for any that is free.`);
}

/** Its port is NO_PORT if it names none. */
function address(text: string): Address {
  addressIn(text, USUAL_PORT); // refuses it, with an example
  return addressIn(text, NO_PORT);
}

function addHost(text: string, before: string[] = []): string[] {
  const name = hostnameIn(inUrl(text.trim()));
  if (name && !name.includes('*')) return [...before, name];
  throw new InvalidArgumentError('Give one name, as in the browser’s address: hub.example.org.');
}

function tokenToUse(): string {
  const given = process.env.WARPWATCH_TOKEN?.trim();
  if (!given) return randomBytes(24).toString('hex');
  if (given.length >= 16) return given;
  throw new UserError('WARPWATCH_TOKEN is too easy to guess. Give it 16 characters or more.');
}

/** A login node has many users, so a port that nobody chose gives way to the next. */
async function bind(server: Server, options: ServeOptions): Promise<AddressInfo> {
  const { host, port: listened } = options.listen ?? { host: LOOPBACK, port: NO_PORT };
  const chosen = options.port ?? (listened === NO_PORT ? null : listened);
  for (let port = chosen ?? USUAL_PORT; ; port++) {
    try {
      return await listen(server, { host, port });
    } catch (error) {
      if (chosen === null && codeOf(error) === 'EADDRINUSE' && port < USUAL_PORT + PORTS_TRIED)
        continue;
      throw new UserError(
        `Cannot listen on ${inUrl(host)}:${port}: ${causeOf(error)}. Choose another with --port or --listen.`,
      );
    }
  }
}

const isLoopback = ({ address }: AddressInfo): boolean => /^(127\.|::1$)/.test(address);
const isEverywhere = ({ address }: AddressInfo): boolean => ['0.0.0.0', '::'].includes(address);

function ownHostsOf(bound: AddressInfo, asNamed = LOOPBACK): string[] {
  const addresses = isEverywhere(bound)
    ? Object.values(networkInterfaces()).flatMap((all) => all ?? [])
    : [];
  const names = [
    asNamed,
    ...[bound, ...addresses].map(({ address }) => address),
    ...(isLoopback(bound) ? [] : [hostname()]),
  ];
  return [...LOOPBACK_NAMES, ...names.flatMap((name) => hostnameIn(inUrl(name)) ?? [])];
}

function announce(bound: AddressInfo, token: string): void {
  const { address, port } = bound;
  const urlAt = (host: string): string =>
    `http://${inUrl(host)}:${port}/?token=${encodeURIComponent(token)}`;
  console.log((isEverywhere(bound) ? [LOOPBACK, hostname()] : [address]).map(urlAt).join('\n'));
  console.error(
    [
      'Open that address in a browser. Whoever has it can see and cancel your runs. Ctrl+C stops serving.',
      isLoopback(bound)
        ? `From another machine, forward the port first: ssh -L ${port}:${inUrl(address)}:${port} ${hostname()}`
        : 'The connection is not encrypted. On a network that you do not trust, forward a port with ssh instead.',
    ].join('\n'),
  );
}

async function serve(options: ServeOptions, command: Command): Promise<void> {
  const [places, token, page] = [placesOf(options, command), tokenToUse(), await readPage()];
  // Loaded late: the other commands need not wait for Express.
  const { webApp } = await import('../../serve/web-app.ts');
  const server = createServer().setTimeout(SILENT_CONNECTION_MS);
  server.maxConnections = MOST_CONNECTIONS;
  const bound = await bind(server, options);
  const monitor = new Monitor({ ...places, fold: true, hostSensors: true });
  const audience = new Audience(monitor);
  const admission = {
    token,
    ownHosts: ownHostsOf(bound, options.listen?.host),
    allowedHosts: options.allowHost ?? [],
  };
  server.on('request', webApp(monitor, audience, page, admission));
  const stopped = stopSignal();
  void monitor.follow();
  announce(bound, token);
  await closeWhen(stopped, server);
  audience.leave();
  await monitor.close();
}
