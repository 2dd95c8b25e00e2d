/**
 * Reads /proc for the sampler. Most of its files never wait, and a synchronous read of one costs a
 * tenth of the CPU time. `mem`, `cmdline` and `environ` wait for a lock that a process in disk sleep
 * may hold for ever, so those go through `readWithoutHanging`.
 */
import { closeSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { within } from '../log/clock.ts';

const PATIENCE_MS = 250;
const MOST_HANGING = 2;
const scratch = Buffer.allocUnsafe(4096);

/** The first page of a file under /proc. Empty if it cannot be read. */
export function readSmall(path: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${path}`, 'r');
    return scratch.toString('utf8', 0, readSync(descriptor, scratch));
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function numbersIn(folder: string): number[] {
  try {
    return readdirSync(`/proc/${folder}`).map(Number).filter(Number.isInteger);
  } catch {
    return [];
  }
}

/** Empty if it cannot be read. */
export function readLink(path: string): string {
  try {
    return readlinkSync(`/proc/${path}`);
  } catch {
    return '';
  }
}

/** What a descriptor is open on, such as a path or `pipe:[123]`. */
export const linkOf = (pid: number, descriptor: number): string =>
  readLink(`${pid}/fd/${descriptor}`);

/** The processes of which a read has not come back. */
const hanging = new Set<number>();

/**
 * Null if the read hangs or may, and empty if it fails. Each that hangs holds one of the four threads
 * that Node also writes the log with, so only a few are risked.
 */
export async function readWithoutHanging(
  pid: number,
  file: string,
  length: number,
  position = 0,
): Promise<Buffer | null> {
  if (hanging.has(pid) || hanging.size >= MOST_HANGING) return null;
  const reading = readPart(`/proc/${pid}/${file}`, length, position).catch(() => Buffer.alloc(0));
  const result = await within(PATIENCE_MS, reading);
  if (result) return result;
  hanging.add(pid);
  void reading.then(() => hanging.delete(pid));
  return null;
}

async function readPart(path: string, length: number, position: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
