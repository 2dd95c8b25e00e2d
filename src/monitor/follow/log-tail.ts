import { close, constants, fstat, open, read } from 'node:fs';
import { promisify } from 'node:util';

const CHUNK_BYTES = 128 * 1024;
const ENDING_BYTES = 16 * 1024;
const spareBuffers: Buffer[] = [];

// Plain descriptors: a FileHandle costs more than the reading, when there are ten thousand logs.
const [openFile, statFile, closeFile] = [promisify(open), promisify(fstat), promisify(close)];
const readAt = (file: number, buffer: Buffer, position: number): Promise<Buffer> =>
  new Promise((resolve, reject) =>
    read(file, buffer, 0, buffer.length, position, (error, size) =>
      error ? reject(error) : resolve(buffer.subarray(0, size)),
    ),
  );

/** The bytes are only lent. */
export interface TailSink {
  /** Returns false once it wants no more. */
  push(bytes: Uint8Array): boolean;
  /** The file was cut short or replaced, and is read again from its start. */
  restart(): void;
  /** Is shown how the file ends, before it is given the first byte. */
  preview?(ending: Uint8Array, size: number): void;
}

/** Reads a growing file, each byte once. Calls must not overlap. */
export class LogTail {
  readonly #path: string;
  readonly #sink: TailSink;
  #file: number | null = null;
  #inode: number | null = null;
  #offset = 0;
  #size = 0;
  /** As of the last time that the file was opened. */
  modifiedAt = 0;

  constructor(path: string, sink: TailSink) {
    this.#path = path;
    this.#sink = sink;
  }

  /** Returns whether there was anything new. */
  async read(): Promise<boolean> {
    const file = this.#file ?? (await this.#open());
    const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES);
    const from = this.#offset;
    const previewed = from > 0 || this.#size > CHUNK_BYTES;
    if (from === 0 && previewed) {
      this.#sink.preview?.(await readAt(file, buffer, this.#size - ENDING_BYTES), this.#size);
    }
    for (let more = true; more;) {
      const bytes = await readAt(file, buffer, this.#offset);
      if (this.#offset === 0 && !previewed) {
        this.#sink.preview?.(bytes.subarray(-ENDING_BYTES), bytes.length);
      }
      this.#offset += bytes.length;
      more = bytes.length > 0 && this.#sink.push(bytes) && bytes.length === CHUNK_BYTES;
    }
    spareBuffers.push(buffer);
    return this.#offset > from;
  }

  /** The next read opens the file again, which is what makes NFS forget the size it cached. */
  async close(): Promise<void> {
    const file = this.#file;
    this.#file = null;
    if (file !== null) await closeFile(file);
  }

  rewind(): void {
    [this.#offset, this.#inode] = [0, null];
    this.#sink.restart();
  }

  async #open(): Promise<number> {
    // Without O_NONBLOCK, opening a named pipe would hang.
    const file = (this.#file = await openFile(
      this.#path,
      constants.O_RDONLY | constants.O_NONBLOCK,
    ));
    const stats = await statFile(file);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size < this.#offset || (this.#inode ?? stats.ino) !== stats.ino) this.rewind();
    [this.#inode, this.#size, this.modifiedAt] = [stats.ino, stats.size, stats.mtimeMs];
    return file;
  }
}
