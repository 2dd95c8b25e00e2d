import { Command, InvalidArgumentError, Option } from 'commander';
import { LIMIT_RULE, parseLimit } from '../../core/log/duration.ts';
import type { RunOptions } from '../../exec/log/command-runs.ts';
import { ChildProgram } from '../../exec/process/child-program.ts';
import { NativeParent } from '../../exec/process/native-parent.ts';
import type { Program } from '../../exec/process/program.ts';
import { WatchedCommand } from '../../exec/watched-command.ts';
import { HAS_NATIVE_PARENT } from '../../system/wrapper-process.ts';
import { ExecView } from '../exec-view.ts';
import { EXIT } from '../exit-codes.ts';
import { JobView } from '../job-view.ts';
import { addUnattendedOptions, webhookOf, type UnattendedOptions } from '../options/unattended.ts';
import { Supervisor } from '../supervisor.ts';
import { dirOption } from '../options/common.ts';
import { addProgressOptions, countRuleOf, type ProgressOptions } from '../options/progress.ts';

interface ExecOptions extends UnattendedOptions, ProgressOptions, Partial<RunOptions> {
  keepOutput?: boolean;
  blocks?: boolean;
  kernel?: string[];
  quiet?: boolean;
}

export function execCommand(): Command {
  const command = new Command('exec')
    .description('run any program, unchanged, and show what it does on the GPU')
    .argument('<command...>', 'the program and its arguments')
    .option('--blocks', 'count the blocks of long kernels, for a bar inside each')
    .addOption(
      new Option('--kernel <text>', 'count only kernels whose name has this in it; can be repeated')
        .argParser(addKernel)
        .implies({ blocks: true }),
    )
    .option(
      '--stall-after <time>',
      'call it stalled after this long with no progress, such as 10m; --kill-on-stall then stops it at once (default: WARPWATCH_STALL_AFTER, else its own judgement)',
      stallLimit,
    )
    .option('--name <name>', 'the run’s name (default: the command)')
    .addOption(new Option('--typed <line>', 'the line that the window was given').hideHelp())
    .addOption(new Option('--columns <count>', 'its terminal’s width').argParser(Number).hideHelp())
    .option('--id <id>', 'the run’s id, for scripts (default: a random one)', plainId)
    .option(
      '--keep-output',
      'keep the end of its output with the run, even from a terminal or a pipe',
    )
    .option('--quiet', 'print nothing but warnings')
    .addOption(dirOption())
    .passThroughOptions()
    .addHelpText(
      'after',
      '\nThe program keeps its input, output, signals and exit code. Our view goes to stderr.',
    )
    .action(exec);
  return addUnattendedOptions(addProgressOptions(command));
}

function addKernel(text: string, before: string[] = []): string[] {
  if (/^[^\n]+$/.test(text.trim())) return [...before, text.trim()];
  throw new InvalidArgumentError('Give a part of a kernel’s name, such as gemm.');
}

function stallLimit(text: string): number {
  const seconds = parseLimit(text);
  if (seconds === null) throw new InvalidArgumentError(LIMIT_RULE);
  return seconds;
}

/** A mistake in a variable must not keep every job from starting. */
function limitInEnvironment(warn: (message: string) => void): number | null {
  const text = process.env.WARPWATCH_STALL_AFTER?.trim();
  const seconds = text ? parseLimit(text) : null;
  if (text && seconds === null) warn(`WARPWATCH_STALL_AFTER is ignored. ${LIMIT_RULE}`);
  return seconds;
}

function plainId(text: string): string {
  if (/^[\w-]{1,64}$/.test(text)) return text;
  throw new InvalidArgumentError('Give up to 64 letters, digits, - and _.');
}

async function exec(command: string[], options: ExecOptions, parser: Command): Promise<void> {
  const { kernel = [], quiet = false } = options;
  const view = new ExecView(process.stderr, quiet);
  const { warn, marksTerminal } = view;
  const webhook = webhookOf(options, parser, warn);
  const blocks = options.blocks ? { kernels: kernel } : null;
  const stallAfter = options.stallAfter ?? limitInEnvironment(warn);
  const count = countRuleOf(options, parser);
  const program: Program = HAS_NATIVE_PARENT ? new NativeParent() : new ChildProgram();
  program.onSuspend(() => view.removeStatusRow());
  const watched = new WatchedCommand(
    program,
    { ...options, command, blocks, stallAfter, count },
    {
      warn,
      marksTerminal,
      tell: (message) => view.tell(message),
      noteMidLine: (isMidLine) => view.noteMidLine(isMidLine),
      update(own, kernels) {
        const run = job.judge(own);
        view.update(job.toShow(run), kernels);
        supervisor.update(run);
      },
    },
  );
  const job = new JobView(() => (watched.dir ? { dir: watched.dir } : null));
  const supervisor: Supervisor = new Supervisor(
    options,
    webhook,
    {
      get dir() {
        return watched.dir;
      },
      snapshot: () => job.judge(watched.snapshot()),
      ranks: () => [job.judge(watched.snapshot())],
      readOtherRanks: () => job.read(watched.snapshot().id),
      speaksFor: (run) => job.speaksFor(run),
      isStoppedWithJob: () => watched.wasCancelledAsStalled(),
      why: () => watched.why(),
      async stop(reason) {
        const stopped = watched.stop(reason);
        await Promise.all([stopped, job.cancelIfLost()]);
      },
    },
    warn,
  );
  const exit = await watched.run();
  if (exit.problem) warn(exit.problem);
  await supervisor.close(watched.snapshot());
  await Promise.all([view.close(), job.close()]);
  await program.endAs(supervisor.stoppedTheRun ? { code: EXIT.stalled } : exit);
}
