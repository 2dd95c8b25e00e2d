<script lang="ts">
  import Banner from '../../components/Banner.svelte';
  import { runs } from '../../lib/runs.svelte.ts';
  import DeviceStrip from './DeviceStrip.svelte';
  import RunTable from './RunTable.svelte';
  import WorkloadForm from './WorkloadForm.svelte';

  const SHOWN_PROBLEMS = 2;
</script>

<h1 class="for-screen-readers">Runs</h1>
<DeviceStrip />
<WorkloadForm />
<RunTable />
{#if runs.problems.length > 0}
  <Banner>
    {#each runs.problems.slice(0, SHOWN_PROBLEMS) as { path, message } (path)}
      <p><code>{path}</code> is not shown. {message}</p>
    {/each}
    {#if runs.problems.length > SHOWN_PROBLEMS}
      <p>
        And {runs.problems.length - SHOWN_PROBLEMS} more: <code>warpwatch list</code> names all.
      </p>
    {/if}
  </Banner>
{/if}
