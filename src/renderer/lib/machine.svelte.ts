import type { Machine } from '../../core/gpu/gpus.ts';
import type { Sensors } from '../../core/gpu/sensors.ts';
import { messageOf } from '../../core/log/text.ts';
import { on, request } from './backend.ts';

/** This machine's processors. `found` and `error` are null while the driver is being asked. */
class LocalMachine {
  found = $state.raw<Machine | null>(null);
  error = $state<string | null>(null);
  sensors = $state.raw<Sensors[]>([]);

  async probe(): Promise<void> {
    on('sensors', (cards) => (this.sensors = cards));
    try {
      this.found = await request('machine', null);
    } catch (error) {
      this.error = messageOf(error);
    }
  }
}

export const machine = new LocalMachine();
