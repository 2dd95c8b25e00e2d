import type { BrowserWindow } from 'electron';
import * as z from 'zod';
import type { Argument } from '../core/contracts/app-contract.ts';
import { commandSpec } from '../core/contracts/command-spec.ts';
import { hostSpec, type HostSpec } from '../core/contracts/hosts.ts';
import { choices, placeChange } from '../core/contracts/settings.ts';
import { workloadSpec } from '../core/contracts/workloads.ts';
import { labKnobs } from '../core/lab/lane.ts';
import { cancelQuestion } from '../core/listing/actions.ts';
import { hasEnded } from '../core/verdict/state.ts';
import { FORCE_RISK } from '../core/why/inside.ts';
import type { Why } from '../core/why/model.ts';
import type { Monitor } from '../monitor/monitor.ts';
import { readHostSensors } from '../monitor/places/ssh/host-sensors.ts';
import {
  commonHandlers,
  exportQuery,
  outputQuery,
  runId,
  runIds,
  whyQuery,
  type Handlers,
} from '../monitor/requests.ts';
import { exportFiles, outputFile, reportFile } from '../monitor/saved-files.ts';
import { UserError } from '../system/user-error.ts';
import { confirm } from './confirm.ts';
import { DoctorSession } from './doctor-session.ts';
import { chooseFile, chooseFolder, saveAs } from './file-dialogs.ts';
import { send } from './ipc.ts';
import { LabSession } from './lab-session.ts';
import { deleteRuns, saveFiles } from './run-files-session.ts';
import { sensorFeed } from './sensors.ts';
import type { SettingsSession } from './settings-session.ts';
import { testWebhook } from './webhook-session.ts';

async function testHost(host: HostSpec): Promise<string> {
  const { problem, gpus, logCount } = await readHostSensors(host);
  if (problem) throw new UserError(problem);
  const some = (count: number, thing: string): string =>
    `${count || 'no'} ${thing}${count === 1 ? '' : 's'}`;
  return `It answers. It has ${some(logCount, 'recent run')}, and shows ${some(gpus?.length ?? 0, 'GPU')}.`;
}

export function createHandlers(
  window: BrowserWindow,
  monitor: Monitor,
  settings: SettingsSession,
): Handlers {
  const startSensors = sensorFeed(window, monitor);
  const lab = new LabSession(window);
  const doctor = new DoctorSession(window);

  async function askToCancel(id: string): Promise<void> {
    const { name, state } = monitor.snapshot(id);
    if (hasEnded(state)) return;
    const allowed =
      monitor.launchedIds().includes(id) || (await confirm(window, cancelQuestion(name)));
    if (allowed) await monitor.cancel(id);
  }

  async function forceStop(id: string): Promise<void> {
    const { name, pid } = monitor.snapshot(id);
    const allowed =
      monitor.launchedIds().includes(id) ||
      (await confirm(window, {
        message: `Kill the program that runs “${name}”?`,
        detail: `This kills process ${pid}, with any other work in it. What it has not saved is lost.`,
        action: 'Kill the program',
      }));
    if (allowed) await monitor.forceStop(id);
  }

  async function why({ id, kept, force: wantsForce }: Argument<'why'>): Promise<Why | null> {
    const { name } = monitor.snapshot(id);
    const force =
      !!wantsForce &&
      (await confirm(window, {
        message: `Attach a debugger to “${name}”?`,
        detail: FORCE_RISK,
        action: 'Attach',
      }));
    return monitor.why(id, { kept, force });
  }

  return {
    ...commonHandlers(monitor),
    attach: {
      takes: z.null(),
      handle() {
        send(window, 'runs', monitor.present());
        return monitor.dir;
      },
    },
    machine: { takes: z.null(), handle: () => monitor.machine().finally(startSensors) },
    launch: { takes: workloadSpec, handle: (spec) => monitor.launch(spec) },
    exec: { takes: commandSpec, handle: (spec) => monitor.exec(spec) },
    output: {
      takes: outputQuery,
      handle: ({ id, from }) => monitor.outputFrom(id, from),
    },
    type: {
      takes: z.object({
        id: runId,
        keys: z.string().max(4000, 'Paste up to 4,000 characters at a time.'),
      }),
      handle: ({ id, keys }) => monitor.type(id, keys),
    },
    why: { takes: whyQuery, handle: why },
    askToCancel: { takes: runId, handle: askToCancel },
    forceStop: { takes: runId, handle: forceStop },
    focus: { takes: z.array(runId).max(500), handle: (ids) => monitor.focus(ids) },
    deleteRuns: {
      takes: z.object({ ids: runIds, hiddenIds: z.array(runId) }),
      handle: (what) => deleteRuns(window, monitor, what),
    },
    exportRuns: {
      takes: exportQuery,
      handle: (what) => saveFiles(window, exportFiles(monitor, what)),
    },
    saveOutput: { takes: runId, handle: (id) => saveAs(window, outputFile(monitor, id)) },
    saveReport: {
      takes: runId,
      handle: async (id) => saveAs(window, await reportFile(monitor, id)),
    },
    settings: { takes: z.null(), handle: () => settings.state() },
    changeSettings: { takes: choices.partial(), handle: (change) => settings.change(change) },
    changePlace: { takes: placeChange, handle: (change) => settings.changePlace(change) },
    testWebhook: { takes: choices.shape.webhook, handle: testWebhook },
    chooseFolder: { takes: z.null(), handle: () => chooseFolder(window) },
    testHost: { takes: hostSpec, handle: testHost },
    reconnect: { takes: z.string(), handle: (name) => monitor.reconnect(name) },
    labState: { takes: z.null(), handle: () => lab.state },
    runLab: {
      takes: labKnobs,
      handle: (knobs) => lab.run({ backend: 'auto', device: null, knobs }),
    },
    saveLab: { takes: z.null(), handle: () => lab.save() },
    openLab: { takes: z.null(), handle: () => lab.open() },
    closeLab: { takes: z.string(), handle: (path) => lab.closeOpened(path) },
    doctorState: { takes: z.null(), handle: () => doctor.state },
    runDoctor: { takes: z.null(), handle: () => doctor.checkAll() },
    testPeers: { takes: z.null(), handle: () => doctor.testPeers() },
    copyReport: { takes: z.null(), handle: () => doctor.copyReport() },
    openLog: {
      takes: z.null(),
      async handle() {
        const path = await chooseFile(window, 'Run logs and reports', 'jsonl', 'html');
        return path && monitor.open(path);
      },
    },
  };
}
