import { constants } from 'node:os';
import type { Exit } from '../process/program.ts';

/**
 * The wrapper never gets the SIGINT of a Ctrl+C in the window's terminal, so the shell's exit tells
 * of it. src/monitor/control/shell-line.ts sees to that.
 */
export const endedByCtrlC = (exit: Exit): boolean =>
  exit.signal === 'SIGINT' || exit.code === 128 + constants.signals.SIGINT;

const SHUTDOWN_SECONDS = 30;

/** Lightning answers a Ctrl+C by shutting down, and then exits with 1. */
export const endedAfterCtrlC = ({ code }: Exit, t: number, interruptedAt: number | null): boolean =>
  code === 1 && interruptedAt !== null && t - interruptedAt < SHUTDOWN_SECONDS;
