import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { plainText } from '../core/log/text.ts';
import { codeOf, UserError } from '../system/user-error.ts';
import { appCommand } from './commands/app.ts';
import { cancelCommand } from './commands/cancel.ts';
import { deleteCommand } from './commands/delete.ts';
import { devicesCommand } from './commands/devices.ts';
import { doctorCommand } from './commands/doctor.ts';
import { execCommand } from './commands/exec.ts';
import { explainCommand } from './commands/explain.ts';
import { exportCommand } from './commands/export.ts';
import { labCommand } from './commands/lab.ts';
import { listCommand } from './commands/list.ts';
import { metricsCommand } from './commands/metrics.ts';
import { pruneCommand } from './commands/prune.ts';
import { replayCommand } from './commands/replay.ts';
import { reportCommand } from './commands/report.ts';
import { runCommand } from './commands/run.ts';
import { sdkCommand } from './commands/sdk.ts';
import { serveCommand } from './commands/serve.ts';
import { showCommand } from './commands/show.ts';
import { waitCommand } from './commands/wait.ts';
import { watchCommand } from './commands/watch.ts';
import { whyCommand } from './commands/why.ts';
import { EXIT } from './exit-codes.ts';

const program = new Command('warpwatch')
  .description('Live progress from inside running CUDA kernels.')
  .version(manifest.version)
  .addHelpText('after', '\nExit codes: 0 done, 1 failed, 2 wrong usage, 3 stalled, 130 cancelled.')
  .showHelpAfterError('Add --help for the usage.')
  .enablePositionalOptions()
  .exitOverride();

const commands = [
  runCommand,
  execCommand,
  listCommand,
  watchCommand,
  serveCommand,
  showCommand,
  waitCommand,
  whyCommand,
  cancelCommand,
  replayCommand,
  exportCommand,
  reportCommand,
  deleteCommand,
  pruneCommand,
  devicesCommand,
  metricsCommand,
  labCommand,
  doctorCommand,
  explainCommand,
  sdkCommand,
  appCommand,
];
for (const command of commands) program.addCommand(command().copyInheritedSettings(program));

// Exit quietly when a reader such as `head` closes the pipe.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
  process.exit();
});

try {
  await program.parseAsync(process.argv, { from: 'node' });
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  } else {
    console.error(
      error instanceof UserError ? `warpwatch: ${plainText(error.message, 4000)}` : error,
    );
    process.exitCode = EXIT.failed;
  }
}
