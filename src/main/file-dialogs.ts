import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { dialog, type BrowserWindow } from 'electron';
import type { SavedFile } from '../monitor/saved-files.ts';
import { causeOf, UserError } from '../system/user-error.ts';

/** A file that is there already is replaced only by a whole new one. */
export async function saveTo(path: string, content: SavedFile['content']): Promise<void> {
  const partial = `${path}.${process.pid}.part`;
  try {
    await pipeline(content, createWriteStream(partial));
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw new UserError(`Cannot save ${path}: ${causeOf(error)}. Choose another place.`);
  }
}

export async function saveAs(window: BrowserWindow, { name, content }: SavedFile): Promise<void> {
  const extension = extname(name).slice(1);
  const { canceled, filePath } = await dialog.showSaveDialog(window, {
    defaultPath: name,
    filters: [{ name: extension.toUpperCase(), extensions: [extension] }],
  });
  if (!canceled) await saveTo(filePath, content);
}

export async function chooseFile(
  window: BrowserWindow,
  name: string,
  ...extensions: string[]
): Promise<string | null> {
  const { filePaths } = await dialog.showOpenDialog(window, {
    properties: ['openFile'],
    filters: [
      { name, extensions },
      { name: 'All files', extensions: ['*'] },
    ],
  });
  return filePaths[0] ?? null;
}

export async function chooseFolder(window: BrowserWindow): Promise<string | null> {
  const { filePaths } = await dialog.showOpenDialog(window, { properties: ['openDirectory'] });
  return filePaths[0] ?? null;
}
