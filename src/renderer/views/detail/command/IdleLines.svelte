<script lang="ts">
  import type { IdleTime } from '../../../../core/snapshot/usage.ts';
  import { capital } from '../../../../core/words/format.ts';
  import { formatIdlePlace, formatPercentOf, rowsToShow } from '../../../../core/words/idle.ts';
  import Panel from '../../../components/Panel.svelte';

  const { idle }: { idle: IdleTime } = $props();
</script>

<Panel title="Why is it slow?">
  <p>{idle.summary}</p>
  <ol>
    {#each rowsToShow(idle) as row, index (index)}
      <li>
        <b class="digits">{formatPercentOf(row.share)}</b>
        <span class="bar" aria-hidden="true">
          <i style:width="{100 * row.share}%" style:background="var(--use-{row.cause})"></i>
        </span>
        <span class="where clip" title={[row.file, row.text].filter(Boolean).join('\n')}>
          {formatIdlePlace(row)}
          {#if row.text}<code class="soft">{row.text}</code>{/if}
        </span>
        <span class="what">{capital(row.summary)}</span>
      </li>
    {/each}
  </ol>
  {#if idle.advice.length > 0 || idle.startUp}
    <div class="foot">
      {#each idle.advice as advice (advice)}<p><span class="soft">Try:</span> {advice}</p>{/each}
      {#if idle.startUp}<p class="soft">{idle.startUp}</p>{/if}
    </div>
  {/if}
</Panel>

<style>
  ol {
    display: grid;
    grid-template-columns: 38px 72px minmax(0, max-content) minmax(30%, 1fr);
    gap: 6px 14px;
    margin: 0;
    padding: 0;
  }
  li {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    align-items: baseline;
  }
  b {
    text-align: right;
  }
  .bar {
    display: flex;
    height: 8px;
    overflow: hidden;
    border-radius: 4px;
    background: var(--track);
  }
  code {
    margin-left: 8px;
  }
  .foot {
    display: grid;
    gap: 4px;
    padding-top: 10px;
    border-top: 1px solid var(--line);
  }
  @media (width < 640px) {
    ol {
      grid-template-columns: 34px minmax(0, 1fr);
      gap: 8px 10px;
    }
    li {
      row-gap: 0;
    }
    .bar {
      display: none;
    }
    .what {
      grid-column: 2;
    }
  }
</style>
