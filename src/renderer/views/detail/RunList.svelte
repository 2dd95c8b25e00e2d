<script lang="ts">
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../core/verdict/state.ts';
  import { formatAmount, formatDuration, formatEta } from '../../../core/words/format.ts';
  import { formatStillness } from '../../../core/words/stillness.ts';
  import Panel from '../../components/Panel.svelte';
  import ProgressBar from '../../components/ProgressBar.svelte';
  import StateLabel from '../../components/StateLabel.svelte';
  import { openRun } from '../../lib/view.ts';

  interface Props {
    title: string;
    members: Snapshot[];
    nameOf?: (run: Snapshot) => string;
  }
  const { title, members, nameOf = (run) => run.name }: Props = $props();

  function timeOf({ state, etaSeconds, elapsedSeconds }: Snapshot): string {
    if (!isLive(state)) return formatDuration(elapsedSeconds);
    return formatEta(etaSeconds) + (etaSeconds === null ? '' : ' left');
  }
</script>

<Panel {title}>
  <div class="list">
    {#each members as run (run.id)}
      <div class="member digits">
        <StateLabel state={run.state} isCopy={run.isCopy} />
        <p class="clip">
          <button class="link" title={nameOf(run)} onclick={() => openRun(run.id)}>
            {nameOf(run)}
          </button>
          {#if run.state === 'stalled'}<span class="soft">{formatStillness(run)}</span>{/if}
        </p>
        <ProgressBar {run} />
        <b>{formatAmount(run)}</b>
        <span class="soft time">
          {timeOf(run)}
        </span>
      </div>
    {/each}
  </div>
</Panel>

<style>
  .list {
    max-height: max(240px, 30vh);
    overflow-y: auto;
  }
  .member {
    display: grid;
    grid-template-columns: 110px minmax(0, 2fr) minmax(0, 1fr) 44px 84px;
    align-items: center;
    gap: 12px;
    height: 30px;
  }
  b,
  .time {
    text-align: right;
  }
  b {
    font-weight: 550;
  }
  @media (width < 640px) {
    .member {
      grid-template-columns: 96px minmax(0, 1fr) 44px;
    }
    .member > :global(:is([role='progressbar'], .time)) {
      display: none;
    }
  }
</style>
