import type { DetailQuery } from '../../../core/contracts/app-contract.ts';
import type { Detail } from '../../../core/snapshot/detail.ts';
import { request } from '../../lib/backend.ts';

const REFRESH_MS = 250;

/** A run's detail, asked for again while it may change. Call it from a component. */
export function followedDetail(
  query: () => DetailQuery,
  mayChange: () => boolean,
): { readonly current: Detail | null } {
  let current = $state.raw<Detail | null>(null);
  $effect(() => {
    const [wanted, again] = [$state.snapshot(query()), mayChange()];
    let timer: ReturnType<typeof setTimeout> | undefined;
    let dropped = false;
    async function refresh(): Promise<void> {
      // A log that has gone takes its run, and this view, with it.
      const detail = await request('detail', wanted).catch(() => null);
      if (dropped) return;
      current = detail;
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
