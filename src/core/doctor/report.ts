import type { BandwidthFacts, DeviceFacts, GraphicsFacts, PeerFacts } from './facts.ts';

export const CHECKS = ['devices', 'bandwidth', 'peers', 'graphics'] as const;
export type CheckName = (typeof CHECKS)[number];

export const CHECK_TITLES: Record<CheckName, string> = {
  devices: 'Devices and driver',
  bandwidth: 'Transfers',
  peers: 'Peer access',
  graphics: 'Graphics interop',
};

export interface FactsOf {
  devices: DeviceFacts;
  bandwidth: BandwidthFacts;
  peers: PeerFacts;
  graphics: GraphicsFacts;
}

/** Worst first. `unchecked` is never a pass. */
const LEVELS = ['problem', 'warning', 'note', 'unchecked', 'ok'] as const;

export interface Finding {
  id: string;
  level: (typeof LEVELS)[number];
  seen: string;
  means: string | null;
  advice: string | null;
}

export function finding(
  level: Finding['level'],
  id: string,
  seen: string,
  means: string | null = null,
  advice: string | null = null,
): Finding {
  return { id, level, seen, means, advice };
}

/** One line of `doctor --json`. A check that did not run has no facts, and a finding that says why. */
export type Check<K extends CheckName = CheckName> = {
  [Name in K]: {
    check: Name;
    status: 'ran' | 'skipped' | 'failed';
    findings: Finding[];
    facts: FactsOf[Name] | null;
  };
}[K];

export interface Step {
  check: CheckName;
  doing: string;
  done: number;
  total: number;
}

export function worstFirst(checks: Check[]): Finding[] {
  return checks
    .flatMap(({ findings }) => findings)
    .sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
}
