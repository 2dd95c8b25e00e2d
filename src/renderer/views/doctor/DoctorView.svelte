<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import Copy from '@lucide/svelte/icons/copy';
  import { onDestroy } from 'svelte';
  import type { DoctorState } from '../../../core/contracts/app-contract.ts';
  import { CHECK_TITLES, worstFirst } from '../../../core/doctor/report.ts';
  import { tablesOf } from '../../../core/doctor/tables.ts';
  import Panel from '../../components/Panel.svelte';
  import { attempt } from '../../lib/alert.svelte.ts';
  import { on, request } from '../../lib/backend.ts';
  import BandwidthCharts from './BandwidthCharts.svelte';
  import FactTables from './FactTables.svelte';
  import FindingList from './FindingList.svelte';

  let doctor = $state.raw<DoctorState>({ step: null, checks: [] });
  let copied = $state.raw<DoctorState | null>(null);
  const { step, checks } = $derived(doctor);

  onDestroy(on('doctor', (state) => (doctor = state)));
  void request('doctorState', null).then((state) => (doctor = state));

  async function copy(): Promise<void> {
    await attempt(request('copyReport', null));
    copied = doctor;
  }
</script>

<div class="head">
  <div>
    <h1>Doctor</h1>
    <p class="soft" role="status">
      {#if step}
        <progress max={step.total} value={step.done} aria-label="This check"></progress>
        {CHECK_TITLES[step.check]}: {step.doing}…
      {:else}
        Why a GPU job is slow, failing, or not starting. The checks use the GPU for some seconds.
      {/if}
    </p>
  </div>
  {#if checks.length > 0}
    <button disabled={!!step} onclick={copy}>
      {#if copied === doctor}<Check size={14} />Copied{:else}<Copy size={14} />Copy report{/if}
    </button>
  {/if}
  <button
    class="primary"
    aria-disabled={!!step}
    onclick={() => step || attempt(request('runDoctor', null))}
  >
    {checks.length > 0 && !step ? 'Check again' : 'Run the checks'}
  </button>
</div>

<Panel title="Findings">
  {#if checks.length > 0}
    <FindingList findings={worstFirst(checks)} />
  {:else}
    <p class="soft">
      None yet. The checks look at the driver and each card, time copies from each kind of memory,
      map which cards can reach each other, and see where OpenGL lands.
    </p>
  {/if}
</Panel>

{#each checks.filter(({ facts }) => facts) as check (check.check)}
  <Panel title={CHECK_TITLES[check.check]}>
    {#snippet tools()}
      {#if check.check === 'peers'}
        <button class="small" disabled={!!step} onclick={() => attempt(request('testPeers', null))}>
          Test for real…
        </button>
      {/if}
    {/snippet}
    {#if check.check === 'bandwidth' && check.facts}
      <BandwidthCharts transfers={check.facts.transfers} />
      <details>
        <summary class="soft">All figures</summary>
        <FactTables tables={tablesOf(check)} />
      </details>
    {:else}
      <FactTables tables={tablesOf(check)} />
    {/if}
  </Panel>
{/each}

<style>
  .head {
    display: flex;
    align-items: center;
    gap: 10px;
  }
  .head > div {
    flex: 1;
    min-width: 0;
  }
  progress {
    width: 90px;
    height: 8px;
    margin-right: 6px;
  }
</style>
