/** Keeps the open run in the address and the title, so that Back, bookmarks and tabs work. */
import { isReport } from '../lib/backend.ts';
import { runs } from '../lib/runs.svelte.ts';
import { view } from '../lib/view.ts';

const COMPARE = 'compare';

function addressOfView(): string {
  if (view.openId !== null) return new URLSearchParams({ run: view.openId }).toString();
  return new URLSearchParams(view.comparedIds.map((id) => [COMPARE, id])).toString();
}

function showAddress(): void {
  const wanted = new URLSearchParams(location.hash.slice(1));
  view.openId = wanted.get('run');
  if (view.openId === null) view.comparedIds = wanted.getAll(COMPARE);
}

export function followAddress(): void {
  showAddress();
  addEventListener('hashchange', showAddress);
  $effect.root(() => {
    $effect(() => {
      if (addressOfView() !== location.hash.slice(1)) location.hash = addressOfView();
    });
    $effect(() => {
      const run =
        runs.byId.get(view.openId ?? '') ?? (isReport ? runs.families.get('')?.at(-1) : null);
      document.title = run ? `${run.name} – Warpwatch` : 'Warpwatch';
    });
  });
}
