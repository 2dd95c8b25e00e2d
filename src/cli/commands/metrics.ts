import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import writeFileAtomic from 'write-file-atomic';
import { allProblems } from '../../core/contracts/runs-update.ts';
import { Monitor } from '../../monitor/monitor.ts';
import { causeOf, UserError } from '../../system/user-error.ts';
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

interface MetricsOptions extends PlacesOptions {
  listen: Address;
  textfile?: string;
  once?: boolean;
  maxRuns: number;
}

const DEFAULT_PORT = 9839;
const TEXTFILE_MS = 15_000;
/** Scrapes within this time share one rendering of the metrics. */
const CACHE_MS = 500;

export function metricsCommand(): Command {
  const command = new Command('metrics')
    .description('serve the runs to Prometheus, or write them for node_exporter')
    .addOption(
      new Option('--listen <[address:]port>', 'where to serve /metrics')
        .argParser((text) => addressIn(text, DEFAULT_PORT))
        .default({ host: LOOPBACK, port: DEFAULT_PORT }, `${LOOPBACK}:${DEFAULT_PORT}`),
    )
    .addOption(
      new Option('--textfile <file>', 'rewrite this file every 15 s instead').conflicts('listen'),
    )
    .addOption(
      new Option('--once', 'write the file, or print the metrics, once').conflicts('listen'),
    )
    .option('--max-runs <n>', 'how many runs get series of their own', maxRuns, 200)
    .action(metrics);
  return addPlaceOptions(command);
}

function maxRuns(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 10_000) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 0 to 10000.');
}

async function metrics(options: MetricsOptions, command: Command): Promise<void> {
  const monitor = new Monitor({ ...placesOf(options, command), fold: true });
  // Loaded late: the other commands need not wait for prom-client.
  const { CONTENT_TYPE, metricsText } = await import('../../outputs/metrics.ts');
  const render = (): Promise<string> => metricsText(monitor.present(), options.maxRuns);
  try {
    await monitor.read();
    const problems = allProblems({ problems: monitor.problems(), hosts: monitor.hosts() });
    for (const { path, message } of problems) console.error(`warpwatch: ${path}: ${message}`);
    if (options.once && !options.textfile) return void process.stdout.write(await render());
    if (options.textfile) await writeTextfile(options.textfile, render);
    if (options.once) return;
    const signal = stopSignal();
    await monitor.follow();
    if (!options.textfile) return await serve(options.listen, CONTENT_TYPE, render, signal);
    while (await sleep(TEXTFILE_MS, true, { signal }).catch(() => false)) {
      // A disk that is full for a while must not end the reporting.
      await writeTextfile(options.textfile, render).catch(({ message }: Error) =>
        console.error(`warpwatch: ${message}`),
      );
    }
  } finally {
    await monitor.close();
  }
}

async function writeTextfile(path: string, render: () => Promise<string>): Promise<void> {
  try {
    await writeFileAtomic(path, await render());
  } catch (error) {
    throw new UserError(
      `Cannot write ${path}: ${causeOf(error)}. Name a .prom file in node_exporter’s textfile folder.`,
    );
  }
}

async function serve(
  { host, port }: Address,
  contentType: string,
  render: () => Promise<string>,
  stopped: AbortSignal,
): Promise<void> {
  let cached = { at: -Infinity, text: Promise.resolve('') };
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics')
      return void response.writeHead(404).end('See /metrics.\n');
    if (performance.now() - cached.at > CACHE_MS)
      cached = { at: performance.now(), text: render() };
    void cached.text.then((text) =>
      response.writeHead(200, { 'Content-Type': contentType }).end(text),
    );
  });
  const bound = await listen(server, { host, port }).catch((error: unknown) => {
    throw new UserError(
      `Cannot listen on ${host}:${port}: ${causeOf(error)}. Choose another with --listen.`,
    );
  });
  console.error(`Serving http://${inUrl(host)}:${bound.port}/metrics`);
  await closeWhen(stopped, server);
}
