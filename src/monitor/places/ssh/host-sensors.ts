import type { HostSpec, HostStatus } from '../../../core/contracts/hosts.ts';
import { Host } from './host.ts';

const nothing = (): void => undefined;

/** Logs in once, for the figures of a host's GPUs and none of its runs. */
export async function readHostSensors(spec: HostSpec): Promise<HostStatus & { logCount: number }> {
  const listener = { wants: () => false, changed: nothing, removed: nothing, troubled: nothing };
  const host = new Host(spec, listener, { sensors: true, lastKnown: false });
  await host.read();
  const status = { ...host.status(), logCount: host.logCount };
  await host.close();
  return status;
}
