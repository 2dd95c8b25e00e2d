<script lang="ts">
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import {
    formatDevice,
    formatDuration,
    formatMoment,
    formatProgress,
    formatRateOf,
    formatResult,
    UNKNOWN,
  } from '../../../core/words/format.ts';
  import StateLabel from '../../components/StateLabel.svelte';
  import { SERIES } from '../../lib/series.ts';
  import { openRun } from '../../lib/view.ts';

  const { compared }: { compared: Snapshot[] } = $props();
  type Fact = [label: string, of: (run: Snapshot) => string | null | undefined];

  const named = (kind: 'values' | 'results'): Fact[] =>
    [...new Set(compared.flatMap((run) => Object.keys(run[kind])))].map((name) => [
      name,
      (run) => (Object.hasOwn(run[kind], name) ? formatResult(run[kind][name] ?? null) : null),
    ]);
  const facts = $derived(
    (
      [
        ['Started', ({ startedAt }) => formatMoment(startedAt)],
        [
          'Where',
          (run) =>
            [run.backend && formatDevice(run), run.place ?? run.host].filter(Boolean).join(' on '),
        ],
        ['Done', formatProgress],
        ['Elapsed', ({ elapsedSeconds }) => formatDuration(elapsedSeconds)],
        ['Rate', formatRateOf],
        ...named('values'),
        ...named('results'),
      ] satisfies Fact[]
    ).filter(([, of]) => compared.some(of)),
  );
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
<section class="card" aria-label="Legend" tabindex="0">
  <table class="digits">
    <thead>
      <tr>
        <td></td>
        {#each compared as run, at (run.id)}
          <th scope="col">
            <div class="key" style:color="var(--series-{at})">
              {SERIES[at]?.letter}
              <svg width="44" height="4" aria-hidden="true">
                <line
                  x2="44"
                  y1="2"
                  y2="2"
                  stroke="currentColor"
                  stroke-width="2"
                  stroke-dasharray={SERIES[at]?.dash.join(' ')}
                />
              </svg>
            </div>
            <button class="link" onclick={() => openRun(run.id)}>{run.name}</button>
            <StateLabel state={run.state} isCopy={run.isCopy} />
          </th>
        {/each}
      </tr>
    </thead>
    <tbody>
      {#each facts as [label, of], at (at)}
        <tr>
          <th scope="row" class="soft">{label}</th>
          {#each compared as run (run.id)}<td>{of(run) || UNKNOWN}</td>{/each}
        </tr>
      {/each}
    </tbody>
  </table>
</section>

<style>
  section {
    flex: none;
    padding: 10px 18px 12px;
    overflow: auto;
  }
  table {
    border-collapse: collapse;
  }
  th,
  td {
    max-width: 320px;
    padding: 1px 28px 1px 0;
    font-weight: 400;
    text-align: left;
    vertical-align: top;
  }
  thead th {
    min-width: 160px;
    padding-bottom: 6px;
  }
  .key {
    display: flex;
    align-items: center;
    gap: 8px;
    font-weight: 600;
  }
  button.link,
  button.link:hover:enabled {
    overflow-wrap: anywhere;
    text-align: left;
    white-space: normal;
  }
  @media (width < 640px) {
    section {
      padding-inline: 12px;
      font-size: 12.5px;
    }
    th,
    td {
      padding-right: 10px;
    }
    thead th {
      min-width: 100px;
    }
  }
</style>
