/** The files that the window saves and a browser downloads, with their names. */
import { familiesOf } from '../core/listing/arrangement.ts';
import { isJobRow, type Snapshot } from '../core/snapshot/snapshot.ts';
import type { ExportFormat } from '../follow/export.ts';
import type { Monitor } from './monitor.ts';

export interface SavedFile {
  name: string;
  /** It is read only once the user has said where it goes. */
  content: Iterable<string> | AsyncIterable<string>;
}

export const fileNameOf = (stem: string, extension: string): string =>
  `${stem.replace(/[^\p{L}\p{N}_-]+/gu, '-').replace(/^-(?=.)/, '')}.${extension}`;

const nameOf = ({ name, id }: Snapshot, extension: string): string =>
  fileNameOf(`${name.slice(0, 40)}-${id}`, extension);

/** A file for each run. A job of ranks is several. */
export function exportFiles(
  monitor: Monitor,
  { ids, format }: { ids: string[]; format: ExportFormat },
): SavedFile[] {
  const families = familiesOf(monitor.snapshots());
  return ids
    .map((id) => monitor.snapshot(id))
    .flatMap((run) => (isJobRow(run) ? (families.get(run.id) ?? []) : run))
    .map((run) => ({ name: nameOf(run, format), content: monitor.export(run.id, format) }));
}

export const outputFile = (monitor: Monitor, id: string): SavedFile => ({
  name: nameOf(monitor.snapshot(id), 'txt'),
  content: monitor.plainOutput(id),
});

export const reportFile = async (monitor: Monitor, id: string): Promise<SavedFile> => ({
  name: nameOf(monitor.snapshot(id), 'html'),
  content: [await monitor.report(id)],
});
