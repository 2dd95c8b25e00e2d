<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Save from '@lucide/svelte/icons/save';
  import X from '@lucide/svelte/icons/x';
  import { onDestroy } from 'svelte';
  import type { LabState } from '../../../core/contracts/app-contract.ts';
  import { knobsOfLane, LANES } from '../../../core/lab/lane.ts';
  import { axisSeconds } from '../../../core/lab/words.ts';
  import Panel from '../../components/Panel.svelte';
  import { attempt } from '../../lib/alert.svelte.ts';
  import { on, request } from '../../lib/backend.ts';
  import { knobs } from '../../lib/forms.ts';
  import { machine } from '../../lib/machine.svelte.ts';
  import LabKnobs from './LabKnobs.svelte';
  import LaneAxis from './LaneAxis.svelte';
  import LaneRow from './LaneRow.svelte';

  let lab = $state.raw<LabState>({ running: false, lanes: [], opened: [] });
  const seconds = $derived(axisSeconds([...lab.lanes, ...lab.opened]));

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

<Panel title="This machine">
  {#snippet tools()}
    <button
      class="quiet small"
      disabled={lab.running || lab.lanes.length === 0}
      onclick={() => attempt(request('saveLab', null))}
    >
      <Save size={14} />Save
    </button>
    <button class="quiet small" onclick={() => attempt(request('openLab', null))}>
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

{#if lab.opened.length > 0}
  <Panel title="Opened result">
    {#snippet tools()}
      <button class="quiet small" onclick={() => request('closeLab', null)}>
        <X size={14} />Close
      </button>
    {/snippet}
    <div>
      {#each lab.opened as lane, index (index)}
        <LaneRow name={lane.lane} {lane} planned={lane.knobs} {seconds} />
      {/each}
      <LaneAxis {seconds} />
    </div>
  </Panel>
{/if}
