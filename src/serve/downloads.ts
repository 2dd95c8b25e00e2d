import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';
import { ZipFile } from 'yazl';
import type { SavedFile } from '../monitor/saved-files.ts';

function zipOf(files: SavedFile[]): Readable {
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  zip.on('error', (error: Error) => output.destroy(error));
  for (const { name, content } of files) {
    zip.addReadStreamLazy(name, (give) => {
      const stream = Readable.from(content, { objectMode: false });
      output.once('close', () => stream.destroy());
      give(
        null,
        stream.on('error', (error) => output.destroy(error)),
      );
    });
  }
  zip.end();
  return output;
}

/** Several go in one zip file. A failure breaks the download off, so that no part passes for the whole. */
export async function sendFiles(response: Response, files: SavedFile[]): Promise<void> {
  const only = files.length === 1 ? files[0] : undefined;
  const name = only?.name ?? `warpwatch-${files.length}-runs.zip`;
  response.type('application/octet-stream').set('Warpwatch-File', encodeURIComponent(name));
  await pipeline(only?.content ?? zipOf(files), response).catch(() => response.destroy());
}
