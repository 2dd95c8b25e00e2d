<script lang="ts">
  import { tick } from 'svelte';
  import { WORKLOADS } from '../../../core/contracts/workloads.ts';
  import Banner from '../../components/Banner.svelte';
  import { can } from '../../lib/backend.ts';
  import { isShortcut } from '../../lib/keys.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { view } from '../../lib/view.ts';
  import DeviceStrip from './DeviceStrip.svelte';
  import RunTable from './RunTable.svelte';
  import WorkloadForm from './WorkloadForm.svelte';

  const SHOWN_PROBLEMS = 2;

  let launcher = $state<WorkloadForm>();
  const hasOwnRuns = $derived(
    !!runs.families
      .get('')
      ?.some(({ name, startedAt }) => startedAt && !Object.hasOwn(WORKLOADS, name)),
  );
  const showsLauncher = $derived(
    can('launch') && (view.showsLauncher ?? (runs.dir !== null && !hasOwnRuns)),
  );

  async function showLauncher(shows: boolean): Promise<void> {
    view.showsLauncher = shows;
    await tick();
    launcher?.focus();
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.key.toLowerCase() !== 'n' || !isShortcut(event)) return;
    event.preventDefault();
    void showLauncher(true);
  }
</script>

<svelte:window {onkeydown} />

<h1 class="for-screen-readers">Runs</h1>
<DeviceStrip />
{#if showsLauncher}<WorkloadForm bind:this={launcher} />{/if}
<RunTable {showsLauncher} onlauncher={showLauncher} />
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
