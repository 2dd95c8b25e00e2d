<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import { can } from '../lib/backend.ts';
  import { exportRuns } from '../lib/run-actions.ts';

  const { ids }: { ids: string[] } = $props();
</script>

{#each can('exportRuns') ? (['csv', 'json'] as const) : [] as format (format)}
  {const name = format.toUpperCase()}
  <button class="quiet small" aria-label="Export as {name}" onclick={() => exportRuns(ids, format)}>
    <Download size={14} />{name}
  </button>
{/each}
