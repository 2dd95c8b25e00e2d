import type { RankGroup } from '../../../../core/snapshot/ranks.ts';

export const ROLE_WORDS: Record<RankGroup['role'], string> = {
  holds: 'Holds up',
  waits: 'Waiting',
  works: 'Running',
  failed: 'Failed',
  ended: 'Ended',
};
