import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXEC_PROTOCOL } from '../../core/log/protocol.ts';
import { EXEC_SITE, NATIVE_PATHS } from '../../system/shipped-paths.ts';
import { causeOf } from '../../system/user-error.ts';
import { parseMessage, protocolOf, type Message } from './reports.ts';
import { sanitizerLibraries } from './sanitizer-libraries.ts';

/** A Unix socket's whole path is limited to 107 bytes. */
const MAX_TEMPORARY_PATH = 70;
const DRAIN_MS = 300;
const OTHER_VERSION =
  'the library inside the program is from another version of Warpwatch. Build or install Warpwatch again, and start the program again';

export interface BlockCounting {
  /** Parts of kernels' names. With none, every long kernel is counted. */
  kernels: string[];
}

export interface InjectionListener {
  /** `process` identifies the sender. */
  message(process: object, message: Message): void;
  gone(process: object): void;
  /** A process's work cannot be seen. */
  unseen(why: string): void;
}

export interface Injection {
  /** The variables that load our library into the program, and lead it to our socket. */
  env: Record<string, string>;
  /** A temporary folder, with the socket and the files that the program leaves for us. */
  dir: string;
  close(): Promise<void>;
}

/** Listens for the injected library's reports. Returns the reason if it cannot be injected. */
export async function prepareInjection(
  blocks: BlockCounting | null,
  listener: InjectionListener,
): Promise<Injection | string> {
  if (process.platform !== 'linux') return 'looking into a program works on Linux only';
  if (!existsSync(NATIVE_PATHS.inject) || !existsSync(NATIVE_PATHS.preload))
    return `${NATIVE_PATHS.inject} is missing. Install CMake and a C++17 compiler, and try again`;
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    let isUnderstood: boolean | null = null;
    createInterface(socket)
      .on('line', (line) => {
        if (isUnderstood === null) {
          isUnderstood = protocolOf(line) === EXEC_PROTOCOL;
          if (!isUnderstood) listener.unseen(OTHER_VERSION);
        } else if (isUnderstood) {
          const message = parseMessage(line);
          if (message) listener.message(socket, message);
        }
      })
      .on('error', () => undefined);
    socket.on('close', () => (sockets.delete(socket), listener.gone(socket)));
  });
  let dir: string;
  try {
    dir = mkdtempSync(join(tmpdir().length > MAX_TEMPORARY_PATH ? '/tmp' : tmpdir(), 'warpwatch-'));
    await once(server.listen(join(dir, 'socket')), 'listening');
  } catch (error) {
    return `no socket could be made in ${tmpdir()} (${causeOf(error)}). Set TMPDIR to a local folder`;
  }
  return {
    dir,
    env: variablesFor(dir, blocks),
    async close() {
      // A program can end before we have even accepted its connection.
      const until = performance.now() + DRAIN_MS;
      do await sleep(5);
      while (sockets.size > 0 && performance.now() < until);
      server.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

function variablesFor(dir: string, blocks: BlockCounting | null): Record<string, string> {
  const { LD_PRELOAD, ASAN_OPTIONS, CUDA_INJECTION64_PATH, PYTHONPATH } = process.env;
  let { preload } = NATIVE_PATHS;
  // LD_PRELOAD has no way to quote these.
  if (/[\s:]/.test(preload)) symlinkSync(NATIVE_PATHS.preload, (preload = join(dir, 'preload.so')));
  return {
    LD_PRELOAD: [preload, LD_PRELOAD].filter(Boolean).join(':'),
    // AddressSanitizer stops a program unless it is the first library. Ours replaces nothing that it needs.
    ASAN_OPTIONS: ['verify_asan_link_order=0', ASAN_OPTIONS].filter(Boolean).join(':'),
    // The driver calls this library when it can subscribe to the Sanitizer API. That keeps a
    // debugger out, so only --blocks has it.
    ...(blocks && { CUDA_INJECTION64_PATH: CUDA_INJECTION64_PATH || NATIVE_PATHS.inject }),
    PYTHONPATH: [EXEC_SITE, PYTHONPATH].filter(Boolean).join(':'),
    WARPWATCH_EXEC: dir,
    WARPWATCH_EXEC_PID: String(process.pid),
    WARPWATCH_EXEC_SITE: EXEC_SITE,
    WARPWATCH_EXEC_PRELOAD: preload,
    WARPWATCH_EXEC_LIBRARY: NATIVE_PATHS.inject,
    WARPWATCH_EXEC_SANITIZERS: blocks ? sanitizerLibraries().join('\n') : '',
    WARPWATCH_EXEC_PATCH: blocks ? NATIVE_PATHS.patch : '',
    WARPWATCH_EXEC_KERNELS: blocks?.kernels.join('\n') ?? '',
  };
}
