<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Save from '@lucide/svelte/icons/save';
  import X from '@lucide/svelte/icons/x';
  import { onDestroy, tick } from 'svelte';
  import type { LabState } from '../../../core/contracts/app-contract.ts';
  import {
    DEFAULT_KNOBS,
    knobsOfLane,
    LANES,
    type Knobs,
    type Lane,
  } from '../../../core/lab/lane.ts';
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
  const isBeside = $derived(lab.opened.length > 0);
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

{#snippet lanesOf(lanes: Lane[], isSaved = false)}
  <div>
    <LaneAxis {seconds} />
    {#each LANES as name (name)}
      {const ran = $derived(lanes.filter(({ lane }) => lane === name))}
      {#each ran.length > 0 ? ran : [undefined] as lane, index (index)}
        <LaneRow
          {name}
          {lane}
          planned={knobsOfLane(name, isSaved ? DEFAULT_KNOBS : knobs)}
          {seconds}
          {isBeside}
        />
      {/each}
    {/each}
  </div>
{/snippet}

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
      <button class="quiet small" aria-label="Open a result beside it" onclick={open}>
        <FolderOpen size={14} />Open{isBeside ? '' : ' a result beside it'}
      </button>
    {/snippet}

    {@render lanesOf(lab.lanes)}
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
      {@render lanesOf(lanes, true)}
    </Panel>
  {/each}
</div>
<p class="caption key">
  <span><b>┃</b> launch call</span>
  <span><b>▼</b> submission</span>
  <span><b>╵╵╵</b> flushes</span>
  <span><b class="first">○</b> first update</span>
  <span><b>■</b> end</span>
</p>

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
  /* A long title must not push its lanes below those beside it. */
  .results :global(h2) {
    flex: 1 1 0;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .key {
    display: flex;
    flex-wrap: wrap;
    gap: 0 16px;
  }
  b {
    color: var(--text);
  }
  .first {
    color: var(--accent);
  }
</style>
