<script lang="ts">
  import { runs } from '../../lib/runs.svelte.ts';
  import RunList from './RunList.svelte';

  const { id, title }: { id: string; title: string } = $props();
  const MAX_LISTED = 50;

  const count = $derived(runs.families.get(id)?.length ?? 0);
</script>

{#if count > 0}
  <RunList
    title={count > MAX_LISTED ? `${title}: the latest ${MAX_LISTED} of ${count}` : title}
    members={runs.inside(id, MAX_LISTED)}
  />
{/if}
