<script lang="ts">
  import ArrowLeft from '@lucide/svelte/icons/arrow-left';
  import Download from '@lucide/svelte/icons/download';
  import Trash from '@lucide/svelte/icons/trash-2';
  import type { Span } from '../../../core/snapshot/detail.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { hasEnded, isLive } from '../../../core/verdict/state.ts';
  import StateLabel from '../../components/StateLabel.svelte';
  import StopButton from '../../components/StopButton.svelte';
  import { attempt } from '../../lib/alert.svelte.ts';
  import { request } from '../../lib/backend.ts';
  import { isShortcut } from '../../lib/keys.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { openRun, view } from '../../lib/view.ts';
  import BlockMap from './BlockMap.svelte';
  import CommandDetail from './command/CommandDetail.svelte';
  import { followedDetail } from './followed-detail.svelte.ts';
  import Headline from './Headline.svelte';
  import NestedRuns from './NestedRuns.svelte';
  import RankList from './RankList.svelte';
  import RunCharts from './RunCharts.svelte';
  import RunFacts from './RunFacts.svelte';
  import RunMessages from './RunMessages.svelte';
  import RunPhases from './RunPhases.svelte';
  import RunResult from './RunResult.svelte';

  const { run }: { run: Snapshot } = $props();
  const FORMATS = ['csv', 'json'] as const;
  let zoom = $state.raw<Span | null>(null);
  let otherId = $state<string | null>(null);

  const id = $derived(run.id);
  const parent = $derived(runs.byId.get(run.foldedInto ?? run.parent ?? ''));
  const mayChange = $derived(
    [run, runs.byId.get(otherId ?? '')].some((one) => one && !hasEnded(one.state)),
  );
  const followed = followedDetail(
    () => ({ id, zoom, otherId }),
    () => mayChange && !run.ranks,
  );
  const detail = $derived(followed.current);

  $effect(() => void request('focus', [id]));

  function onkeydown(event: KeyboardEvent): void {
    if (!isShortcut(event)) return;
    if (event.key === 'Escape') view.openId = null;
    if (event.key.toLowerCase() === 'c') void attempt(request('cancel', id));
    if (event.key === 'Delete') void attempt(request('deleteRun', id));
  }
</script>

<svelte:window {onkeydown} />

<div class="title">
  <button class="quiet" aria-label="Back to the runs" onclick={() => (view.openId = null)}>
    <ArrowLeft size={17} />
  </button>
  <h1 class="clip">{run.name}</h1>
  <StateLabel state={run.state} />
  {#if parent}
    <p class="clip soft">
      in <button class="link" onclick={() => openRun(parent.id)}>{parent.name}</button>
    </p>
  {/if}
  <span class="spacer"></span>
  {#each run.ranks ? [] : FORMATS as format (format)}
    <button
      class="quiet small"
      aria-label="Export as {format.toUpperCase()}"
      onclick={() => attempt(request('exportRun', { id, format }))}
    >
      <Download size={14} />{format.toUpperCase()}
    </button>
  {/each}
  {#if !isLive(run.state)}
    <button class="quiet small" onclick={() => attempt(request('deleteRun', id))}>
      <Trash size={14} />Delete
    </button>
  {/if}
  <StopButton {run} />
</div>
{#snippet charts()}
  {#if detail && run.done !== null}<RunCharts {run} {detail} bind:zoom bind:otherId />{/if}
{/snippet}
{#if run.activity}
  <CommandDetail {run} activity={run.activity} {charts} />
{:else}
  <Headline {run} />
  <RunMessages {run} mapped={!!detail?.blocks} />
  {#if run.ranks}<RankList {id} />{:else}{@render charts()}<NestedRuns {id} />{/if}
{/if}
<div class="panels">
  {#if detail?.blocks}<BlockMap {run} map={detail.blocks} />{/if}
  <RunResult {run} />
  {#if detail?.phases.length}<RunPhases phases={detail.phases} />{/if}
  <RunFacts {run} />
</div>

<style>
  .title {
    display: flex;
    flex: none;
    align-items: center;
    gap: 12px;
  }
  .title > button:first-child {
    margin: 0 -6px 0 -8px;
  }
  .spacer {
    flex: 1;
  }
  .panels {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(380px, 1fr));
    align-items: start;
    gap: 14px;
  }
</style>
