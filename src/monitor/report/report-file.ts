/** A report as a file: the page, with the run's data inside. */
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import * as z from 'zod';
import { REPORT_ELEMENT, REPORT_FORMAT, type Report } from '../../core/report/model.ts';
import { UserError } from '../../system/user-error.ts';

const MAX_UNPACKED_BYTES = 256 << 20;
const DATA = new RegExp(`<script[^>]* id="${REPORT_ELEMENT}"[^>]*>([\\w+/=\\s]*)</script>`);

const nullableText = z.string().nullable();
const storedLog = z.object({
  log: z.string(),
  isOwn: z.boolean(),
  transcript: nullableText,
  output: nullableText,
  picture: nullableText,
});
export type StoredLog = z.infer<typeof storedLog>;

/** In base64, no text of a job's can be taken for markup. */
export const packed = async (report: Report): Promise<string> =>
  (await promisify(gzip)(JSON.stringify(report))).toString('base64');

export function reportHtml(page: string, data: string, madeAt: number): string {
  const element = `<script type="text/plain" id="${REPORT_ELEMENT}" data-made-at="${madeAt}">${data}</script>`;
  const end = page.lastIndexOf('</body>');
  return (
    page.slice(0, end).replace("connect-src 'self'", "connect-src 'none'") +
    element +
    page.slice(end)
  );
}

export const looksLikeHtml = (text: string): boolean => /^\s*<(!doctype html|html|!--)/i.test(text);

/** The logs of the run that the report at `path` is about. */
export async function logsInReport(html: string, path: string): Promise<StoredLog[]> {
  const refuse = (why: string): never => {
    throw new UserError(`${path} ${why}`);
  };
  if (!html.includes(`id="${REPORT_ELEMENT}"`))
    refuse(
      'is a web page with no run in it, or a report that was cut short. "warpwatch report" makes one.',
    );
  const damaged = (): never => refuse('is a damaged report. Ask for the file again.');
  const fields = await promisify(gunzip)(Buffer.from(DATA.exec(html)?.[1] ?? '', 'base64'), {
    maxOutputLength: MAX_UNPACKED_BYTES,
  })
    .then((json) => z.looseObject({ format: z.number() }).parse(JSON.parse(json.toString())))
    .catch(damaged);
  if (fields.format > REPORT_FORMAT)
    refuse('is a report from a newer Warpwatch. Update to open it.');
  return (z.array(storedLog).safeParse(fields.logs).data ?? damaged()).filter(({ isOwn }) => isOwn);
}
