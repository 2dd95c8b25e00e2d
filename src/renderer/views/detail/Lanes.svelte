<script lang="ts">
  import { clamp } from '../../../core/clamp.ts';
  import type { Phase } from '../../../core/snapshot/detail.ts';
  import { formatKernelTime } from '../../../core/words/activity.ts';

  /** Spans of time under a chart, a lane for each name. */
  const { label, spans, times }: { label: string; spans: Phase[]; times: number[] } = $props();
  const MAX_LANES = 6;

  const [from = 0, to = 1] = $derived([times[0], times.at(-1)]);
  const place = (t: number): number => clamp((100 * (t - from)) / (to - from), 0, 100);
  const lanes = $derived(
    [
      ...Map.groupBy(
        spans.filter(({ span }) => span[1] >= from && span[0] <= to),
        ({ name }) => name,
      ),
    ]
      .slice(0, MAX_LANES)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
</script>

{#if lanes.length > 0}
  <ul aria-label={label}>
    {#each lanes as [name, own] (name)}
      <li>
        <code class="clip soft">{name}</code>
        <div class="lane">
          {#each own as { span }, index (index)}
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

<style>
  /* The chart's own margins, so that both share its axis. */
  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    margin: 0;
    padding: 0 24px 0 62px;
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
