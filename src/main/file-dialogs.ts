import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { dialog, type BrowserWindow } from 'electron';
import { causeOf, UserError } from '../system/user-error.ts';

type Content = Iterable<string> | AsyncIterable<string>;

export const fileNameOf = (name: string, extension: string): string =>
  `${name.replace(/[^\p{L}\p{N}_-]+/gu, '-')}.${extension}`;

/** A file that is there already is replaced only by a whole new one. */
export async function saveTo(path: string, content: Content): Promise<void> {
  const partial = `${path}.${process.pid}.part`;
  try {
    await pipeline(content, createWriteStream(partial));
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw new UserError(`Cannot save ${path}: ${causeOf(error)}. Choose another place.`);
  }
}

export async function saveAs(
  window: BrowserWindow,
  name: string,
  extension: string,
  content: Content,
): Promise<void> {
  const { canceled, filePath } = await dialog.showSaveDialog(window, {
    defaultPath: fileNameOf(name.slice(0, 80), extension),
    filters: [{ name: extension.toUpperCase(), extensions: [extension] }],
  });
  if (!canceled) await saveTo(filePath, content);
}

export async function chooseFile(
  window: BrowserWindow,
  name: string,
  extension: string,
): Promise<string | null> {
  const { filePaths } = await dialog.showOpenDialog(window, {
    properties: ['openFile'],
    filters: [
      { name, extensions: [extension] },
      { name: 'All files', extensions: ['*'] },
    ],
  });
  return filePaths[0] ?? null;
}

export async function chooseFolder(window: BrowserWindow): Promise<string | null> {
  const { filePaths } = await dialog.showOpenDialog(window, { properties: ['openDirectory'] });
  return filePaths[0] ?? null;
}
