<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Save from '@lucide/svelte/icons/save';
  import X from '@lucide/svelte/icons/x';
  import { onDestroy, tick } from 'svelte';
  import type { LabState } from '../../../core/contracts/app-contract.ts';
  import { knobsOfLane, LANES, type Knobs } from '../../../core/lab/lane.ts';
  import { axisSeconds } from '../../../core/lab/words.ts';
  import Banner from '../../components/Banner.svelte';
  import Panel from '../../components/Panel.svelte';
  import { attempt } from '../../lib/alert.svelte.ts';
  import { on, request } from '../../lib/backend.ts';
  import { knobs } from '../../lib/forms.ts';
  import { handsFocusOn } from '../../lib/focus.ts';
  import { machine } from '../../lib/machine.svelte.ts';
  import LabKnobs from './LabKnobs.svelte';
  import LaneAxis from './LaneAxis.svelte';
  import LaneRow from './LaneRow.svelte';

  let lab = $state.raw<LabState>({ running: false, lanes: [], opened: [] });
  const seconds = $derived(axisSeconds([lab, ...lab.opened].flatMap(({ lanes }) => lanes)));
  const isStale = $derived(
    lab.lanes.some(({ lane, knobs: used }) =>
      Object.entries(knobsOfLane(lane, knobs)).some(
        ([name, value]) => used[name as keyof Knobs] !== value,
      ),
    ),
  );
  let results: HTMLElement;

  async function open(): Promise<void> {
    const before = lab.opened;
    await attempt(request('openLab', null));
    await tick();
    if (lab.opened !== before)
      results.lastElementChild?.querySelector('h2')?.scrollIntoView({ block: 'nearest' });
  }

  onDestroy(on('lab', (state) => (lab = state)));
  void request('labState', null).then((state) => (lab = state));
</script>

<div class="intro">
  <h1>Why the bar freezes on Windows</h1>
  <p class="soft">
    Windows’ display driver model, WDDM, holds a launch in a batch until some CUDA call flushes it.
    One kernel, counting to 100 in a second, runs in each lane.
    {#if machine.found?.obstacle}{machine.found.obstacle.cause} So here it runs on a CPU thread.{/if}
  </p>
</div>
<LabKnobs running={lab.running} />

{#if isStale}
  <Banner>
    This machine’s lanes ran with other settings, as their code shows. Run again to try the new
    ones.
  </Banner>
{/if}
<div class="results" bind:this={results}>
  <Panel title="This machine">
    {#snippet tools()}
      <button
        class="quiet small"
        disabled={lab.running || lab.lanes.length === 0}
        onclick={() => attempt(request('saveLab', null))}
      >
        <Save size={14} />Save
      </button>
      <button class="quiet small" onclick={open}>
        <FolderOpen size={14} />Open a result beside it
      </button>
    {/snippet}

    <div>
      {#each LANES as name (name)}
        <LaneRow
          {name}
          lane={lab.lanes.find(({ lane }) => lane === name)}
          planned={knobsOfLane(name, knobs)}
          {seconds}
        />
      {/each}
      <LaneAxis {seconds} />
    </div>
  </Panel>

  {#each lab.opened as { path, name, lanes } (path)}
    <Panel title={name}>
      {#snippet tools()}
        <button
          class="quiet small"
          aria-label="Close {name}"
          onclick={() => request('closeLab', path)}
          {@attach handsFocusOn}
        >
          <X size={14} />Close
        </button>
      {/snippet}
      <div>
        {#each lanes as lane, index (index)}
          <LaneRow name={lane.lane} {lane} planned={lane.knobs} {seconds} />
        {/each}
        <LaneAxis {seconds} />
      </div>
    </Panel>
  {/each}
</div>

<style>
  .results {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(280px, 1fr));
    align-items: start;
    gap: 14px;
  }
  .results > :global(section) {
    container-type: inline-size;
  }
</style>
