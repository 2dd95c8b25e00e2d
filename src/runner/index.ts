/**
 * The child process: the only code that loads the addon. A kernel fault poisons its whole process
 * and a runaway kernel dies only with it, so neither may live in the window's.
 */
import type {
  RunnerReply,
  RunnerRequest,
  RunnerUpdate,
} from '../core/contracts/runner-protocol.ts';
import type { RunError } from '../core/log/schema.ts';
import { messageOf } from '../core/log/text.ts';
import { cudaFacts, loadAddon } from './addon.ts';
import { findTopology, measureTransfers, probeGraphics, testPeer } from './doctor.ts';
import { runLane } from './lane.ts';
import { describeMachine } from './machine.ts';
import { followSensors, readSensors } from './sensors.ts';
import { runWorkload } from './workload.ts';

// Ctrl+C reaches the whole process group. The parent turns it into a cancel.
process.on('SIGINT', () => undefined);

// Under Electron the channel is a port.
function send(message: RunnerReply | RunnerUpdate): void {
  const { parentPort } = process as { parentPort?: { postMessage(message: unknown): void } };
  if (parentPort) parentPort.postMessage(message);
  else process.send?.(message);
}

async function perform(request: RunnerRequest): Promise<RunnerReply> {
  const addon = loadAddon();
  addon.exitWithParent(request.parentPid);
  switch (request.task) {
    case 'machine':
      return { output: describeMachine(addon) };
    case 'sensors': {
      const { everyMs } = request.input;
      if (everyMs === null) return { output: readSensors(addon) };
      return { output: await followSensors(addon, everyMs, (update) => send({ update })) };
    }
    case 'lane':
      return { output: runLane(addon, request.input, (update) => send({ update })) };
    case 'cuda':
      return { output: cudaFacts(addon) };
    case 'transfers':
      return { output: measureTransfers(addon, request.input, (update) => send({ update })) };
    case 'topology':
      return { output: findTopology(addon) };
    case 'peerTest':
      return { output: testPeer(addon, request.input) };
    case 'graphics':
      return { output: probeGraphics(addon, request.input) };
    case 'workload':
      runWorkload(addon, request.input);
      return { output: null };
  }
}

function toRunError(error: unknown): RunError {
  const { code, name } = error as { code?: unknown; name?: string };
  return {
    code: typeof code === 'number' ? code : null,
    name: name ?? 'Error',
    message: messageOf(error),
  };
}

// The parent ends this process once it has the reply.
try {
  send(await perform(JSON.parse(process.argv[2] ?? '') as RunnerRequest));
} catch (error) {
  send({ error: toRunError(error) });
}
