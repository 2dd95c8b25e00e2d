import { sep } from 'node:path';
import type { BrowserWindow } from 'electron';
import type { LabState } from '../core/contracts/app-contract.ts';
import type { Lane } from '../core/lab/lane.ts';
import { fileNameOf } from '../monitor/saved-files.ts';
import { labFile, readLabFile, runLab, type LabSpec } from '../probes/lab.ts';
import { UserError } from '../system/user-error.ts';
import { chooseFile, saveAs } from './file-dialogs.ts';
import { send } from './ipc.ts';
import { spawnUtility } from './utility-spawn.ts';

const MAX_OPENED = 5;

/** Each file goes by the shortest end of its path that no other has. */
function titled(files: { path: string; lanes: Lane[] }[]): LabState['opened'] {
  const endOf = (path: string, parts: number): string => path.split(sep).slice(-parts).join(sep);
  return files.map(({ path, lanes }) => {
    let parts = 1;
    while (
      files.some((other) => other.path !== path && endOf(other.path, parts) === endOf(path, parts))
    )
      parts++;
    return { path, name: endOf(path, parts), lanes };
  });
}

/** The Lab's results. They are kept here, so that a reload loses nothing. */
export class LabSession {
  state: LabState = { running: false, lanes: [], opened: [] };
  readonly #window: BrowserWindow;

  constructor(window: BrowserWindow) {
    this.#window = window;
  }

  async run(spec: LabSpec): Promise<void> {
    if (this.state.running) throw new UserError('The Lab is running. It ends in a few seconds.');
    const update = (lane: Lane): void =>
      this.#change({ lanes: [...this.state.lanes.filter((one) => one.lane !== lane.lane), lane] });
    this.#change({ running: true, lanes: [] });
    await runLab(spawnUtility, spec, update).finally(() => this.#change({ running: false }));
  }

  save(): Promise<void> {
    const { lanes } = this.state;
    return saveAs(this.#window, {
      name: fileNameOf(`lab-${lanes[0]?.mode ?? 'cpu'}`, 'jsonl'),
      content: [labFile(lanes)],
    });
  }

  async open(): Promise<void> {
    const path = await chooseFile(this.#window, 'Lab results', 'jsonl');
    if (!path) return;
    const file = { path, lanes: await readLabFile(path) };
    const others = this.state.opened.filter((one) => one.path !== path);
    if (others.length >= MAX_OPENED)
      throw new UserError(`At most ${MAX_OPENED} results can be open. Close one first.`);
    this.#change({ opened: titled([...others, file]) });
  }

  closeOpened(path: string): void {
    this.#change({ opened: titled(this.state.opened.filter((one) => one.path !== path)) });
  }

  #change(change: Partial<LabState>): void {
    this.state = { ...this.state, ...change };
    send(this.#window, 'lab', this.state);
  }
}
