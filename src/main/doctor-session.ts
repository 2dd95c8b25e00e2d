import { clipboard, type BrowserWindow } from 'electron';
import type { DoctorState } from '../core/contracts/app-contract.ts';
import { reportAsMarkdown } from '../core/doctor/markdown.ts';
import { ACROSS_ROOTS_WARNING } from '../core/doctor/peer-rules.ts';
import { CHECKS, type CheckName } from '../core/doctor/report.ts';
import { selfTest } from '../monitor/self-test.ts';
import { Doctor, type DoctorOptions } from '../probes/doctor.ts';
import { UserError } from '../system/user-error.ts';
import { confirm } from './confirm.ts';
import { send } from './ipc.ts';
import { spawnUtility } from './utility-spawn.ts';

/** The doctor's report. It is kept here, so that a reload loses nothing. */
export class DoctorSession {
  state: DoctorState = { step: null, checks: [] };
  readonly #window: BrowserWindow;

  constructor(window: BrowserWindow) {
    this.#window = window;
  }

  checkAll(): Promise<void> {
    return this.#run(CHECKS, null);
  }

  async testPeers(): Promise<void> {
    const agreed = await confirm(this.#window, {
      message: 'Test peer access for real?',
      detail:
        'Each GPU reads and copies 32 MB of the others’ memory. Pairs on separate PCIe roots are asked about next.',
      action: 'Test',
    });
    const acrossRoots = {
      message: 'Also test across PCIe roots?',
      detail: ACROSS_ROOTS_WARNING,
      action: 'Risk a crash',
    };
    if (agreed) await this.#run(['peers'], () => confirm(this.#window, acrossRoots));
  }

  copyReport(): void {
    clipboard.writeText(reportAsMarkdown(this.state.checks));
  }

  async #run(names: readonly CheckName[], testPeers: DoctorOptions['testPeers']): Promise<void> {
    if (this.state.step) throw new UserError('The checks are still running.');
    const doctor = new Doctor(spawnUtility, {
      device: null,
      testPeers,
      selfTest,
      onStep: (step) => this.#change({ step }),
    });
    this.#change({ checks: this.state.checks.filter(({ check }) => !names.includes(check)) });
    try {
      for (const name of names) {
        const checks = [await doctor.check(name), ...this.state.checks];
        this.#change({
          checks: checks.sort((a, b) => CHECKS.indexOf(a.check) - CHECKS.indexOf(b.check)),
        });
      }
    } finally {
      this.#change({ step: null });
    }
  }

  #change(change: Partial<DoctorState>): void {
    this.state = { ...this.state, ...change };
    send(this.#window, 'doctor', this.state);
  }
}
