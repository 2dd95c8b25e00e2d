<script lang="ts">
  import { untrack } from 'svelte';
  import { slowestFirst } from '../../../core/snapshot/job-row.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import RunList from './RunList.svelte';

  const { id }: { id: string } = $props();
  const MAX_LISTED = 256;

  const indexOf = (run: Snapshot): number => run.rank?.index ?? 0;
  const ids = $derived(
    runs.ids.filter((one) => untrack(() => runs.byId.get(one))?.foldedInto === id),
  );
  const ranks = $derived(ids.flatMap((one) => runs.byId.get(one) ?? []));
  // In the order of their numbers, so that no row moves. Of very many, the slowest.
  const listed = $derived(
    ranks
      .toSorted(slowestFirst)
      .slice(0, MAX_LISTED)
      .sort((a, b) => indexOf(a) - indexOf(b)),
  );
</script>

<RunList
  title={ranks.length > MAX_LISTED ? `The ${MAX_LISTED} slowest ranks` : 'Ranks'}
  members={listed}
  nameOf={(run) => `Rank ${indexOf(run)}${run.host ? ` on ${run.host}` : ''}`}
/>
