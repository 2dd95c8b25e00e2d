import { open, stat } from 'node:fs/promises';

const OUTPUT_TAIL_BYTES = 16 * 1024;

/** The end of what a command from the window has printed. Null for any other run. */
export async function readOutput(path: string): Promise<string | null> {
  const stats = await stat(path).catch(() => null);
  if (!stats?.isFile()) return null;
  const file = await open(path);
  const position = Math.max(0, stats.size - OUTPUT_TAIL_BYTES);
  const { buffer, bytesRead } = await file
    .read(Buffer.alloc(OUTPUT_TAIL_BYTES), { position })
    .finally(() => file.close());
  return buffer.toString('utf8', 0, bytesRead);
}
