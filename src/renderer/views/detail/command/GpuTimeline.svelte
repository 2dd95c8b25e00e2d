<script lang="ts">
  import type { Detail, Span, TimelineDetail } from '../../../../core/snapshot/detail.ts';
  import { formatKernelTime } from '../../../../core/words/activity.ts';
  import TimeChart from '../TimeChart.svelte';

  interface Props {
    detail: Detail;
    timeline: TimelineDetail;
    onzoom: (span: Span) => void;
  }
  const { detail, timeline, onzoom }: Props = $props();
  const MAX_LANES = 6;

  const [from = 0, to = 1] = $derived([detail.times[0], detail.times.at(-1)]);
  const place = (t: number): number => Math.max(0, Math.min(100, (100 * (t - from)) / (to - from)));
  const lanes = $derived(
    [...Map.groupBy(timeline.launches, ({ name }) => name)]
      .slice(0, MAX_LANES)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
</script>

<div>
  <TimeChart
    title="GPU busy"
    {detail}
    values={timeline.busy}
    others={null}
    format={(value) => `${Math.round(value)}%`}
    top={100}
    {onzoom}
  />
  {#if lanes.length > 0}
    <ul aria-label="Long launches">
      {#each lanes as [name, launches] (name)}
        <li>
          <code class="clip soft">{name}</code>
          <div class="lane">
            {#each launches as { span }, index (index)}
              <i
                title={formatKernelTime({ seconds: span[1] - span[0], estimated: true })}
                style:left="{place(span[0])}%"
                style:width="{place(span[1]) - place(span[0])}%"
              ></i>
            {/each}
          </div>
        </li>
      {/each}
    </ul>
  {/if}
</div>

<style>
  /* The chart's own margins, so that both share its axis. */
  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    margin: 0;
    padding: 0 16px 0 62px;
    font-size: 12px;
    list-style: none;
  }
  code {
    display: block;
  }
  .lane {
    position: relative;
    height: 10px;
    border-radius: 2px;
    background: var(--hover);
  }
  i {
    position: absolute;
    inset-block: 0;
    min-width: 2px;
    border-right: 1px solid var(--surface);
    border-radius: 2px;
    background: var(--accent);
  }
</style>
