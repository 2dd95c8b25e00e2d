<script lang="ts">
  import { untrack } from 'svelte';
  import { runs } from '../../lib/runs.svelte.ts';
  import RunList from './RunList.svelte';

  const { id }: { id: string } = $props();
  const MAX_LISTED = 50;

  const ids = $derived(
    runs.ids.filter((one) => untrack(() => runs.byId.get(one))?.foldedInto === id),
  );
  const listed = $derived(ids.slice(0, MAX_LISTED).flatMap((one) => runs.byId.get(one) ?? []));
</script>

{#if ids.length > 0}
  <RunList
    title={ids.length > MAX_LISTED ? `The latest ${MAX_LISTED} nested runs` : 'Nested runs'}
    members={listed}
  />
{/if}
