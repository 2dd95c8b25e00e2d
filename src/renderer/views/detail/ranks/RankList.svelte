<script lang="ts">
  import { slowestFirst } from '../../../../core/folding/job-row.ts';
  import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
  import { nameInside } from '../../../../core/words/remarks.ts';
  import { runs } from '../../../lib/runs.svelte.ts';
  import RunList from '../RunList.svelte';

  const { id }: { id: string } = $props();
  const MAX_LISTED = 256;

  const indexOf = (run: Snapshot): number => run.rank?.index ?? 0;
  const ranks = $derived(runs.inside(id));
  // In the order of their numbers, so that no row moves. Of very many, the slowest.
  const listed = $derived(
    ranks
      .toSorted(slowestFirst)
      .slice(0, MAX_LISTED)
      .sort((a, b) => indexOf(a) - indexOf(b)),
  );
</script>

<RunList
  title={ranks.length > MAX_LISTED ? `The ${MAX_LISTED} slowest ranks` : 'Each rank’s progress'}
  members={listed}
  nameOf={nameInside}
/>
