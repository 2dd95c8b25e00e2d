/** Serves the views to browsers. They can look, ask why and cancel, and nothing else. */
import compression from 'compression';
import { stringify } from 'devalue';
import express, { type ErrorRequestHandler, type Express, type Response } from 'express';
import * as z from 'zod';
import {
  changesQuery,
  type ANSWERED,
  type Changes,
  type ChangesQuery,
  type DOWNLOADS,
} from '../core/contracts/serving.ts';
import type { Monitor } from '../monitor/monitor.ts';
import {
  answer,
  commonHandlers,
  exportQuery,
  outputQuery,
  runId,
  whyQuery,
  type Handler,
  type Handlers,
} from '../monitor/requests.ts';
import { exportFiles, outputFile, reportFile, type SavedFile } from '../monitor/saved-files.ts';
import { refusalOf, type Admission } from './admission.ts';
import type { Audience } from './audience.ts';
import { ChangeFeed } from './change-feed.ts';
import { sendFiles } from './downloads.ts';

const MOST_REQUEST_KB = 512;
const HEADERS = {
  'Cache-Control': 'no-store',
  // The page carries the rest of its policy, so that a report has it too.
  'Content-Security-Policy': "frame-ancestors 'self'",
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

const answeredBy = (monitor: Monitor): Pick<Handlers, (typeof ANSWERED)[number]> => ({
  ...commonHandlers(monitor),
  machine: { takes: z.null(), handle: () => monitor.machine() },
  output: {
    takes: outputQuery,
    handle: ({ id, from }) => monitor.outputFrom(id, from, { alwaysMasked: true }),
  },
  // A forced debugger can crash the job.
  why: { takes: whyQuery, handle: ({ id, kept }) => monitor.why(id, { kept }) },
});

const downloadsOf = (
  monitor: Monitor,
): Record<(typeof DOWNLOADS)[number], Handler<unknown, SavedFile[]>> => ({
  exportRuns: {
    takes: exportQuery,
    handle: (what: z.infer<typeof exportQuery>) => exportFiles(monitor, what),
  },
  saveOutput: { takes: runId, handle: (id: string) => [outputFile(monitor, id)] },
  saveReport: { takes: runId, handle: async (id: string) => [await reportFile(monitor, id)] },
});

const refuse = (response: Response, status: number, why: string): void =>
  void response.status(status).type('text/plain').send(`${why}\n`);

// eslint-disable-next-line @typescript-eslint/no-unused-vars -- Express knows it by its four parameters
const onBadRequest: ErrorRequestHandler = (_error, _request, response, _next) =>
  refuse(response, 400, `A request must be JSON, of up to ${MOST_REQUEST_KB} kB.`);

/** Every path is the same, so it works under whatever prefix a proxy adds or strips. */
export function webApp(
  monitor: Monitor,
  audience: Audience,
  page: string,
  admission: Admission,
): Express {
  const feed = new ChangeFeed();
  feed.take(monitor.present());
  monitor.on('update', (update) => feed.take(update));
  const [answered, downloads] = [answeredBy(monitor), downloadsOf(monitor)];

  function changesFor(query: ChangesQuery): string {
    const now = performance.now();
    audience.looksAt(query.focus, now);
    const { runs, ...batch } = feed.since(query, now);
    const rest: Omit<Changes, 'runs'> = {
      ...batch,
      dir: monitor.dir,
      problems: monitor.problems(),
      hosts: monitor.hosts(),
      sensors: audience.sensors,
    };
    return `{"runs":[${runs.join()}],${JSON.stringify(rest).slice(1)}`;
  }

  return express()
    .disable('x-powered-by')
    .disable('etag')
    .use((request, response, next) => {
      response.set(HEADERS);
      const refusal = refusalOf(request.query.token, request.headers, admission);
      return refusal ? refuse(response, 403, refusal) : next();
    })
    .use(compression({ level: 1 }))
    .get(/./, (_, response) => void response.type('html').send(page))
    .post(/./, express.json({ limit: `${MOST_REQUEST_KB}kb` }), async (request, response) => {
      const { name, argument } = request.body as Record<string, unknown>;
      if (name === 'changes')
        return void response.type('json').send(changesFor(changesQuery.parse(argument)));
      const isDownload = Object.hasOwn(downloads, String(name));
      const reply = await answer<unknown>(isDownload ? downloads : answered, name, argument);
      if (isDownload && 'value' in reply) return sendFiles(response, reply.value as SavedFile[]);
      response.type('json').send(stringify(reply));
    })
    .use(onBadRequest);
}
