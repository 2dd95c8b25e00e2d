import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXEC_PROTOCOL } from '../core/log/protocol.ts';
import { NATIVE_PATHS } from '../system/shipped-paths.ts';
import { causeOf } from '../system/user-error.ts';
import { parseMessage, protocolOf, type BlocksMessage, type Report } from './reports.ts';
import { toolLibraries } from './tool-libraries.ts';

/** A socket's whole path may have 107. */
const MAX_TEMPORARY_PATH = 70;
const DRAIN_MS = 300;
const OTHER_VERSION =
  'the library inside the program is from another version of Warpwatch. Build or install Warpwatch again, and start the program again';

export interface BlockCounting {
  /** Parts of kernels' names. With none, every long kernel is counted. */
  kernels: string[];
}

export interface InjectionListener {
  /** `process` stands for the one that sent it. */
  message(process: object, message: Report | BlocksMessage): void;
  gone(process: object): void;
  /** A process's work cannot be seen. */
  unseen(why: string): void;
}

export interface Injection {
  /** What makes the driver load our library, and tells the library where we are. */
  env: Record<string, string>;
  dir: string;
  close(): Promise<void>;
}

/** Gives the reason instead, if the program cannot be looked into. */
export async function prepareInjection(
  blocks: BlockCounting | null,
  listener: InjectionListener,
): Promise<Injection | string> {
  if (process.platform !== 'linux') return 'looking into a program works on Linux only';
  if (!existsSync(NATIVE_PATHS.inject))
    return `${NATIVE_PATHS.inject} is missing. Install CMake and a C++17 compiler, and try again`;
  if (process.env.CUDA_INJECTION64_PATH) {
    return 'another tool has set CUDA_INJECTION64_PATH, so Warpwatch stepped aside';
  }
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
  const { sanitizers, cuptis } = toolLibraries();
  return {
    dir,
    env: {
      CUDA_INJECTION64_PATH: NATIVE_PATHS.inject,
      WARPWATCH_EXEC: dir,
      WARPWATCH_EXEC_SANITIZERS: sanitizers.join('\n'),
      WARPWATCH_EXEC_CUPTIS: cuptis.join('\n'),
      WARPWATCH_EXEC_PATCH: blocks ? NATIVE_PATHS.patch : '',
      WARPWATCH_EXEC_KERNELS: blocks?.kernels.join('\n') ?? '',
    },
    async close() {
      // A program can end before we have even accepted its call.
      const until = performance.now() + DRAIN_MS;
      do await sleep(5);
      while (sockets.size > 0 && performance.now() < until);
      server.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
