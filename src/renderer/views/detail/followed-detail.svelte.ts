import type { DetailQuery } from '../../../core/contracts/app-contract.ts';
import type { Detail } from '../../../core/snapshot/detail.ts';
import { request } from '../../lib/backend.ts';

const REFRESH_MS = 250;

/** Runs' details, asked for again while they may change. Call it from a component. */
export function followedDetails(
  queries: () => DetailQuery[],
  mayChange: () => boolean,
): { readonly current: (Detail | null)[] } {
  let current = $state.raw<(Detail | null)[]>([]);
  $effect(() => {
    const [wanted, again] = [$state.snapshot(queries()), mayChange()];
    let timer: ReturnType<typeof setTimeout> | undefined;
    let dropped = false;
    let last: (Detail | null)[] = [];
    async function refresh(): Promise<void> {
      const details = await Promise.all(
        wanted.map((one) => request('detail', one).catch(() => null)),
      );
      if (dropped) return;
      // One that cannot be had now, as when a link is down, stays as it was.
      current = last = details.map((one, at) => one ?? last[at] ?? null);
      if (again) timer = setTimeout(refresh, REFRESH_MS);
    }
    void refresh();
    return () => {
      dropped = true;
      clearTimeout(timer);
    };
  });
  return {
    get current() {
      return current;
    },
  };
}
