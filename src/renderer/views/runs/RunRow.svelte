<script lang="ts">
  import Chevron from '@lucide/svelte/icons/chevron-right';
  import type { RunEntry } from '../../../core/listing/arrangement.ts';
  import type { PartedName } from '../../../core/listing/distinct-names.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../core/verdict/state.ts';
  import { formatActivity } from '../../../core/words/activity.ts';
  import { formatEnd, formatShortDay, formatTimeOfDay } from '../../../core/words/dates.ts';
  import {
    formatAmount,
    formatCounts,
    formatDevice,
    formatDuration,
    formatEta,
    formatEtaRange,
    formatRateOf,
    UNKNOWN,
  } from '../../../core/words/format.ts';
  import { asideOf, nameInside } from '../../../core/words/remarks.ts';
  import { formatValue, valuesInOrder } from '../../../core/words/values.ts';
  import ProgressBar from '../../components/ProgressBar.svelte';
  import StateLabel from '../../components/StateLabel.svelte';
  import StopButton from '../../components/StopButton.svelte';
  import { now } from '../../lib/backend.ts';
  import { clock } from '../../lib/clock.svelte.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { openRun, view } from '../../lib/view.ts';

  interface Props {
    run: Snapshot;
    entry: RunEntry;
    index: number;
    parted: PartedName | undefined;
    isTicked: boolean;
    isUnfolded: boolean;
    ontick: (isRange: boolean) => void;
    onfold: () => void;
  }
  const { run, entry, index, parted, isTicked, isUnfolded, ontick, onfold }: Props = $props();

  // In a command with no count of its own, a kernel whose blocks are counted may tell how far it is.
  const innerId = $derived(
    entry.inside > 0 && run.activity && !run.progress
      ? runs.families.get(run.id)?.findLast(({ state }) => isLive(state))?.id
      : undefined,
  );
  const inner = $derived(runs.byId.get(innerId ?? ''));
  const leader = $derived(inner?.percent != null ? inner : run);

  const name = $derived(entry.depth > 0 ? nameInside(run) : run.name);
  const aside = $derived(asideOf(run) || (leader === run ? '' : leader.name));
  const runsOut = $derived(run.job?.overrunSeconds || run.memory?.outInSeconds != null);
  const startedAt = $derived(run.startedAt ? Date.parse(run.startedAt) : null);
  const day = $derived(startedAt === null ? '' : formatShortDay(startedAt, clock.now));
  const time = $derived(startedAt === null ? UNKNOWN : formatTimeOfDay(startedAt));
  const [value] = $derived(valuesInOrder(leader));
  const end = $derived(formatEnd(leader.etaSeconds, now()));

  function onclick(event: MouseEvent): void {
    if (
      (event.target as Element).closest('.tick') ||
      event.ctrlKey ||
      event.metaKey ||
      event.shiftKey
    )
      ontick(event.shiftKey);
    else if ((event.target as Element).closest('.fold')) onfold();
    else openRun(run.id);
  }
</script>

<!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the grid has the focus and the keys) -->
<div
  id="row-{index}"
  class={['run-columns', { current: view.selectedId === run.id }]}
  role="row"
  data-run={run.id}
  aria-rowindex={index + 2}
  aria-level={entry.depth + 1}
  aria-expanded={entry.inside > 0 ? isUnfolded : undefined}
  aria-selected={isTicked}
  {onclick}
>
  <span role="gridcell" class="tick" data-repeats>
    <input type="checkbox" tabindex="-1" aria-label="Select {name}" checked={isTicked} />
  </span>
  <span role="gridcell" class="state"><StateLabel state={run.state} isCopy={run.isCopy} /></span>
  <span role="gridcell" class="name" style:padding-left="{entry.depth * 18}px">
    <span class="lines" title={[name, aside].join('\n').trim()}>
      {#if parted && name === run.name}
        <b class="parted">
          <span class="clip shared">{parted.shared}</span><span class="clip">
            {parted.distinct}
          </span>
        </b>
      {:else}
        <b class="clip">{name}</b>
      {/if}
      {#if aside}
        <span class={['clip aside', runsOut ? 'late' : 'soft']}>{aside}</span>
      {/if}
    </span>
    {#if entry.inside > 0}
      <button
        class="quiet small fold digits"
        tabindex="-1"
        data-repeats
        aria-label="{isUnfolded ? 'Hide' : 'Show'} the {entry.inside} inside {name}"
      >
        {entry.inside}<Chevron size={13} />
      </button>
    {/if}
  </span>
  <span role="gridcell" class="started lines soft digits">
    <span>{time}</span>
    {#if day}<span class="aside clip" title={day}>
        {day.replace(/,? \d\d(\d\d)$/, ' ’$1')}
      </span>{/if}
  </span>
  <span role="gridcell" class="device lines soft" title={[run.device, run.place].join(' ')}>
    <span class="clip">{formatDevice(run)}</span>
    {#if run.place}<span class="clip aside">{run.place.split('/').at(-1)}</span>{/if}
  </span>
  {#if run.activity && leader.percent === null}
    <span role="gridcell" class="progress clip soft" title={run.activity.summary}>
      {run.progress ? formatCounts(run) : formatActivity(run.activity)}
    </span>
  {:else}
    <span role="gridcell" class="progress"><ProgressBar run={leader} /></span>
  {/if}
  <span role="gridcell" class="done"><b>{formatAmount(leader)}</b></span>
  <span role="gridcell" class="value lines">
    {#if value}
      <span>{formatValue(value[1])}</span>
      <span class="clip aside soft" title={value[0]}>{value[0]}</span>
    {/if}
  </span>
  <span role="gridcell" class="rate soft">{formatRateOf(leader)}</span>
  <span role="gridcell" class="elapsed soft">{formatDuration(run.elapsedSeconds)}</span>
  <span role="gridcell" class="eta lines" title={formatEtaRange(leader)}>
    {#if isLive(run.state)}<span>{formatEta(leader.etaSeconds)}</span>{/if}
    {#if end}<span class="aside soft">{end.includes(' ') ? end : `at ${end}`}</span>{/if}
  </span>
  <span role="gridcell" class="action"><StopButton {run} small /></span>
</div>

<style>
  div {
    height: var(--row-height);
    contain: strict;
    user-select: none;
  }
  div:hover {
    background: var(--hover);
  }
  div[aria-selected='true'] {
    background: var(--accent-wash);
  }
  .current {
    background: var(--hover);
    box-shadow: inset 3px 0 var(--selection-ring, var(--line-strong));
  }
  b {
    font-weight: 550;
  }
  .tick {
    display: flex;
    align-items: center;
    height: 100%;
    /* Easier to hit than it looks. */
    margin: 0 -10px 0 -14px;
    padding-left: 14px;
  }
  div:not(:hover, .current, [aria-selected='true']) input {
    opacity: 0.45;
  }
  .name {
    display: flex;
    align-items: center;
    gap: 4px;
    min-width: 0;
  }
  .lines {
    display: grid;
    line-height: 1.2;
    white-space: nowrap;
  }
  .parted {
    display: flex;
    min-width: 0;
  }
  .parted span {
    white-space: pre;
  }
  .shared {
    flex-shrink: 10000;
    min-width: 7ch;
  }
  .aside {
    font-size: 11.5px;
  }
  .late {
    color: var(--amber);
  }
  .fold {
    gap: 1px;
    padding: 0 3px 0 6px;
  }
  [aria-expanded='true'] .fold :global(svg) {
    rotate: 90deg;
  }
  .action {
    display: grid;
  }
  .action :global(button) {
    padding: 0;
  }
</style>
