/** The back end of a report: the data in the page itself. */
import type { Bridge } from '../../core/contracts/app-contract.ts';
import { LogReader } from '../../core/log/reader.ts';
import type { Report, ReportedLog } from '../../core/report/model.ts';
import { History } from '../../core/run/history.ts';
import { jobDetail } from '../../core/run/job-course.ts';
import { pageBridge } from './page-bridge.ts';

const bytesOf = (base64: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

async function unpacked(base64: string): Promise<Report> {
  try {
    const stream = new Blob([bytesOf(base64)])
      .stream()
      .pipeThrough(new DecompressionStream('gzip'));
    return (await new Response(stream).json()) as Report;
  } catch {
    throw new Error('This report is damaged or cut short. Ask for the file again.');
  }
}

export function reportBridge(element: HTMLElement): Bridge {
  let report: Report;
  const histories = new Map<string, History>();
  const logOf = (id: string): ReportedLog | undefined => report.logs.find((one) => one.id === id);

  function historyOf(id: string): History {
    const history = histories.get(id) ?? new History(id);
    if (!histories.has(id))
      new LogReader((line) => history.take(line)).push(new TextEncoder().encode(logOf(id)?.log));
    histories.set(id, history);
    return history;
  }

  const bridge = pageBridge((emit) => ({
    async attach() {
      report = await unpacked(element.textContent);
      emit('runs', { runs: report.runs, removed: [], problems: [], hosts: [] });
      return '';
    },
    focus: () => undefined,
    why: ({ id }) => new Map(report.whys).get(id) ?? null,
    detail: ({ id, zoom, otherId }) =>
      report.job && !logOf(id)
        ? jobDetail(report.job.chartedIds.map(historyOf), report.job.logs, zoom)
        : historyOf(id).detail(zoom, otherId ? historyOf(otherId) : null),
    picture(id) {
      const png = logOf(id)?.picture;
      return png ? bytesOf(png) : null;
    },
    output({ id }) {
      const bytes = new TextEncoder().encode(logOf(id)?.output ?? '');
      return { from: 0, size: bytes.length, bytes };
    },
  }));
  return { ...bridge, reportedAt: Number(element.dataset.madeAt) };
}
