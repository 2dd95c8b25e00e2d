<script lang="ts">
  import type { Span } from '../../../core/snapshot/detail.ts';
  import { isJobRow, type Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { hasEnded } from '../../../core/verdict/state.ts';
  import { isReport, request } from '../../lib/backend.ts';
  import { isShortcut } from '../../lib/keys.ts';
  import { askToCancel, deleteRuns } from '../../lib/run-actions.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { goBack } from '../../lib/view.ts';
  import BlockMap from './BlockMap.svelte';
  import CommandDetail from './command/CommandDetail.svelte';
  import ProgramOutput from './command/ProgramOutput.svelte';
  import { followedDetails } from './followed-detail.svelte.ts';
  import Headline from './Headline.svelte';
  import Lead from './Lead.svelte';
  import RankList from './ranks/RankList.svelte';
  import RankMap from './ranks/RankMap.svelte';
  import RunCharts from './RunCharts.svelte';
  import RunFacts from './RunFacts.svelte';
  import RunMessages from './RunMessages.svelte';
  import RunPhases from './RunPhases.svelte';
  import RunResult from './RunResult.svelte';
  import RunsInside from './RunsInside.svelte';
  import RunTitle from './RunTitle.svelte';
  import { Asking } from './why/asking.svelte.ts';
  import Evidence from './why/Evidence.svelte';

  const { run }: { run: Snapshot } = $props();
  let zoom = $state.raw<Span | null>(null);
  let otherId = $state<string | null>(null);

  const id = $derived(run.id);
  const asking = new Asking(() => run);
  const mayChange = $derived(
    !isReport && [run, runs.byId.get(otherId ?? '')].some((one) => one && !hasEnded(one.state)),
  );
  const followed = followedDetails(
    () => [{ id, zoom, otherId }],
    () => mayChange,
  );
  const detail = $derived(followed.current[0] ?? null);

  $effect(() => void request('focus', [id]));

  function onkeydown(event: KeyboardEvent): void {
    if (!isShortcut(event)) return;
    if (event.key === 'Escape') goBack();
    if (event.key.toLowerCase() === 'c') void askToCancel(id);
    if (event.key === 'Delete') void deleteRuns([id]);
  }
</script>

<svelte:window {onkeydown} />

{#snippet evidence()}
  {#if asking.why}<Evidence why={asking.why} />{/if}
{/snippet}

{#snippet charts()}
  {#if detail && (run.progress || run.done !== null)}<RunCharts
      {run}
      {detail}
      bind:zoom
      bind:otherId
    />{/if}
{/snippet}

<RunTitle {run} {asking} />
<Lead {run} {asking} mapped={!!detail?.blocks} />
<RunMessages {run} />
{#if run.ranks}<RankMap {run} ranks={run.ranks} />{/if}
<div class="detail">
  <div class="wide">
    {#if run.activity}
      <CommandDetail {run} activity={run.activity} {charts} {evidence} />
    {:else}
      <div class="first"><Headline {run} />{@render evidence()}</div>
      <div class="later">
        {@render charts()}
        {#if isJobRow(run)}
          <RankList {id} />
        {:else}
          <RunsInside {id} title="Nested runs" />
        {/if}
      </div>
    {/if}
  </div>
  <div class="side">
    {#if run.activity || run.command}<div class="output"><ProgramOutput {run} /></div>{/if}
    <div class="panels">
      {#if detail?.blocks}<BlockMap {run} map={detail.blocks} />{/if}
      <RunResult {run} />
      {#if detail?.phases.length}<RunPhases phases={detail.phases} />{/if}
      <RunFacts {run} />
    </div>
  </div>
</div>

<style>
  .detail,
  .detail :global(:is(.first, .later)) {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 14px;
  }
  /* In one column, a command's output comes between its figures and its charts. */
  .wide,
  .side {
    display: contents;
  }
  .detail :global(.later),
  .panels {
    order: 1;
  }
  .detail :global(:is(.later, .output):not(:has(*))) {
    display: none;
  }
  .panels {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(100%, max(380px, 40%)), 1fr));
    align-items: start;
    gap: 14px;
  }
  @media (width >= 1800px) {
    .detail {
      display: grid;
      grid-template-columns: minmax(0, 3fr) minmax(0, 2fr);
      align-items: start;
      --output-height: 58vh;
    }
    .detail:not(:has(.output *)) {
      grid-template-columns: minmax(0, 3fr) minmax(0, 1fr);
    }
    .wide,
    .side {
      display: flex;
      flex-direction: column;
      gap: 14px;
    }
    .detail:not(:has(.output *)) .panels {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
