<script lang="ts">
  import type { Knobs, Lane, LaneName } from '../../../core/lab/lane.ts';
  import {
    formatFirstUpdate,
    laneCode,
    laneSource,
    laneTitle,
    laneVerdict,
  } from '../../../core/lab/words.ts';
  import { UNKNOWN } from '../../../core/words/format.ts';
  import LaneLayout from './LaneLayout.svelte';
  import LanePlot from './LanePlot.svelte';

  interface Props {
    name: LaneName;
    lane: Lane | undefined;
    /** What it will run with, until it has run. */
    planned: Knobs;
    seconds: number;
    /** Other results stand beside it, so it is small, and of a fixed height. */
    isBeside: boolean;
  }
  const { name, lane, planned, seconds, isBeside }: Props = $props();

  const knobs = $derived(lane?.knobs ?? planned);
  const done = $derived(lane?.samples.at(-1)?.done ?? 0);
  const percent = $derived(lane ? Math.min(100, Math.floor((done / lane.total) * 100)) : null);
</script>

{#snippet code()}
  <code>
    {#each laneCode(knobs) as { text, differs } (text)}<span class={{ differs }}>
        {text}
      </span>{/each}
  </code>
{/snippet}

<article
  class={{ beside: isBeside }}
  data-lane={name}
  data-state={lane?.timedOutAt != null ? 'stalled' : 'running'}
  aria-label={laneTitle(name, knobs)}
>
  <LaneLayout>
    <div class="facts">
      <h3>{laneTitle(name, knobs)}</h3>
      <p class={['source', lane?.source]}>{lane ? laneSource(lane) : 'Not run yet'}</p>
      <p class="first digits">
        <span class="caption">First update</span>
        {lane ? formatFirstUpdate(lane) : UNKNOWN}
      </p>
      <progress max="100" value={percent ?? 0} aria-label="The bar that this program would draw"
      ></progress>
    </div>
    <div>
      <LanePlot {lane} {seconds} />
      <p class="verdict soft" title={lane && laneVerdict(lane)}>{lane ? laneVerdict(lane) : ''}</p>
      {#if isBeside}<details>
          <summary class="caption">Its code</summary>{@render code()}
        </details>{/if}
    </div>
    {#if !isBeside}{@render code()}{/if}
  </LaneLayout>
</article>

<style>
  article {
    padding: 10px 0 6px;
    border-top: 1px solid var(--line);
  }
  .source {
    color: var(--text-soft);
    font-size: 12px;
  }
  .measured {
    color: var(--accent);
    font-weight: 500;
  }
  .first {
    display: flex;
    align-items: baseline;
    justify-content: space-between;
    margin-top: 4px;
    font-size: 18px;
    font-weight: 500;
  }
  progress {
    width: 100%;
    height: 8px;
  }
  .verdict {
    min-height: 2.9em;
    margin-top: 4px;
    font-size: 12.5px;
  }
  code {
    font-size: 11.5px;
    line-height: 1.45;
  }
  code span {
    display: block;
    padding: 0 6px;
    color: var(--text-soft);
    white-space: pre;
  }
  code .differs {
    background: var(--accent-wash);
    box-shadow: inset 2px 0 var(--accent);
    color: var(--text);
  }
  .beside {
    padding: 6px 0 4px;
  }
  .beside :is(h3, .source) {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .beside .verdict {
    display: -webkit-box;
    height: 2.9em;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }
  details code {
    display: block;
    overflow-x: auto;
  }
  @container (width < 440px) {
    .beside .facts {
      display: grid;
      grid-template-columns: minmax(0, 1fr) auto;
      gap: 0 8px;
    }
    .beside .first {
      grid-area: 1 / 2 / 3;
      flex-direction: column;
      align-items: end;
      margin: 0;
      font-size: 14px;
    }
    .beside progress {
      display: none;
    }
  }
</style>
