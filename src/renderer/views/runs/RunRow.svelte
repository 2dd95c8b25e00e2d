<script lang="ts">
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../core/verdict/state.ts';
  import { formatActivity } from '../../../core/words/activity.ts';
  import { formatStuckBlocks } from '../../../core/words/blocks.ts';
  import {
    formatAmount,
    formatDevice,
    formatDuration,
    formatEta,
    formatEtaRange,
    formatRate,
  } from '../../../core/words/format.ts';
  import { remarksOn } from '../../../core/words/remarks.ts';
  import { formatStillness } from '../../../core/words/stillness.ts';
  import { formatValues } from '../../../core/words/values.ts';
  import ProgressBar from '../../components/ProgressBar.svelte';
  import StateLabel from '../../components/StateLabel.svelte';
  import StopButton from '../../components/StopButton.svelte';
  import { openRun, view } from '../../lib/view.ts';

  // The heading is a row too, so that the columns are laid out in one place.
  interface Props {
    heading?: boolean;
    run?: Snapshot;
    index?: number;
  }
  const { heading = false, run, index = 0 }: Props = $props();
  const isUrgent = $derived(!!(run?.job?.overrunSeconds || run?.job?.reason));

  function asideOf(snapshot: Snapshot): string {
    const { error, stuckBlocks, state, phase } = snapshot;
    if (stuckBlocks) return formatStuckBlocks(stuckBlocks, 3);
    if (snapshot.stall || snapshot.quiet) return formatStillness(snapshot);
    const own = isLive(state) ? phase : error?.name;
    const [remarks, values] = [remarksOn(snapshot), formatValues(snapshot, 1)];
    return (isUrgent ? [...remarks, own, values] : [own, values, ...remarks])
      .filter(Boolean)
      .join(' · ');
  }
</script>

{#if heading}
  <div class="row heading caption" role="row" aria-rowindex={1}>
    <span role="columnheader">State</span>
    <span role="columnheader">Name</span>
    <span role="columnheader">Device</span>
    <span role="columnheader">Progress</span>
    <span role="columnheader" class="number">Done</span>
    <span role="columnheader" class="number rate">Rate</span>
    <span role="columnheader" class="number elapsed">Elapsed</span>
    <span role="columnheader" class="number">ETA</span>
    <span role="columnheader"><span class="for-screen-readers">Actions</span></span>
  </div>
{:else if run}
  {const aside = $derived(asideOf(run))}
  <!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the grid has the focus and the keys) -->
  <div
    id="row-{index}"
    class="row run"
    role="row"
    data-run={run.id}
    aria-rowindex={index + 2}
    aria-selected={view.selectedId === run.id}
    onclick={() => openRun(run.id)}
  >
    <span role="gridcell"><StateLabel state={run.state} /></span>
    <span role="gridcell" class="name" title="{run.name} {aside}">
      <b class="clip">{run.name}</b>
      {#if aside}<span class={['clip aside', run.job?.overrunSeconds ? 'late' : 'soft']}>
          {aside}
        </span>{/if}
    </span>
    <span role="gridcell" class="name soft" title={[run.device, run.place].join(' ')}>
      <span class="clip">{formatDevice(run)}</span>
      {#if run.place}<span class="clip aside">{run.place.split('/').at(-1)}</span>{/if}
    </span>
    {#if run.activity && run.percent === null}
      <span role="gridcell" class="clip soft" title={run.activity.summary}>
        {formatActivity(run.activity)}
      </span>
    {:else}
      <span role="gridcell"><ProgressBar {run} /></span>
    {/if}
    <span role="gridcell" class="number"><b>{formatAmount(run)}</b></span>
    <span role="gridcell" class="number rate soft">{formatRate(run.rate)}</span>
    <span role="gridcell" class="number elapsed soft">{formatDuration(run.elapsedSeconds)}</span>
    <span role="gridcell" class="number" title={formatEtaRange(run)}>
      {formatEta(run.etaSeconds)}
    </span>
    <span role="gridcell" class="action"><StopButton {run} small /></span>
  </div>
{/if}

<style>
  .row {
    display: grid;
    grid-template-columns: 114px minmax(90px, 3fr) 108px minmax(70px, 2fr) 44px 72px 60px 60px 86px;
    align-items: center;
    gap: 12px;
    height: var(--row-height);
    padding: 0 2px 0 14px;
    border-bottom: 1px solid var(--line);
    cursor: default;
  }
  .heading {
    flex: none;
    height: 30px;
    /* The same gutter as the scrolling rows below. */
    overflow: hidden;
    scrollbar-gutter: stable;
  }
  .run {
    contain: strict;
  }
  .run:hover {
    background: var(--hover);
  }
  .run[aria-selected='true'] {
    background: var(--accent-wash);
    box-shadow: inset 2px 0 var(--selection-ring, transparent);
  }
  b {
    font-weight: 550;
  }
  .name {
    display: grid;
    line-height: 1.2;
  }
  .aside {
    font-size: 11.5px;
  }
  .late {
    color: var(--amber);
  }
  .number {
    font-variant-numeric: tabular-nums;
    text-align: right;
    white-space: nowrap;
  }
  .action {
    display: grid;
  }
  @container (width < 860px) {
    .row {
      grid-template-columns: 110px minmax(84px, 3fr) 52px minmax(50px, 2fr) 42px 54px 82px;
      gap: 10px;
    }
    .rate,
    .elapsed {
      display: none;
    }
  }
</style>
