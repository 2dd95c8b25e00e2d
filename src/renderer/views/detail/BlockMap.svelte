<script lang="ts">
  import { blockCount, cellsOf, type BlockMap, type Cell } from '../../../core/snapshot/blocks.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../core/verdict/state.ts';
  import { formatBlock } from '../../../core/words/blocks.ts';
  import { formatCount } from '../../../core/words/format.ts';
  import Panel from '../../components/Panel.svelte';

  const { run, map }: { run: Snapshot; map: BlockMap } = $props();

  const cells = $derived(cellsOf(map));
  const all = $derived(blockCount(map.grid));
  const live = $derived(isLive(run.state));
  const stuck = $derived(run.stuckBlocks?.blocks ?? []);
  const columns = $derived(cells.length > 256 ? 64 : 32);
  const legend = $derived(
    [
      ['finished', 'finished', map.finished],
      [stuck.length ? 'stuck' : 'running', live ? 'running' : 'cut short', map.running],
      [
        'waiting',
        map.running === null ? 'not finished' : live ? 'waiting' : 'never started',
        all - map.finished - (map.running ?? 0),
      ],
    ].filter(([, , count]) => count !== null) as [string, string, number][],
  );

  const holdsStuck = ({ firstBlock, blocks }: Cell): boolean =>
    stuck.some((block) => block >= firstBlock && block < firstBlock + blocks);

  function title({ firstBlock, blocks }: Cell): string {
    const first = formatBlock(firstBlock, map.grid);
    return blocks === 1
      ? `Block ${first}`
      : `Blocks ${first} to ${formatBlock(firstBlock + blocks - 1, map.grid)}`;
  }
</script>

<Panel title="Blocks">
  {#snippet tools()}
    <span class="caption digits">
      {formatCount(all)}{all > cells.length
        ? ` · ${formatCount(cells[0]?.blocks ?? 1)} to a cell`
        : ''}
    </span>
  {/snippet}
  <div class="map" style:--columns={columns} role="img" aria-label="Block map">
    {#each cells as cell, index (index)}
      <i
        class={holdsStuck(cell) ? 'stuck' : cell.running ? 'running' : null}
        style:--finished={cell.finished}
        title={title(cell)}
      ></i>
    {/each}
  </div>
  <ul class="digits soft">
    {#each legend as [look, label, count] (look)}
      <li><i class={look}></i>{formatCount(Math.max(0, count))} {label}</li>
    {/each}
  </ul>
</Panel>

<style>
  .map {
    display: grid;
    grid-template-columns: repeat(var(--columns), 1fr);
    max-width: 720px;
    gap: 1px;
  }
  i {
    aspect-ratio: 1;
    background: color-mix(in srgb, var(--settled) calc(var(--finished, 0) * 100%), var(--track));
  }
  .finished {
    --finished: 1;
  }
  .running {
    background: var(--accent);
  }
  .stuck {
    position: relative;
    outline: 2px solid var(--amber);
    background: var(--amber-fill);
  }
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 4px 16px;
    margin: 0;
    padding: 0;
    font-size: 12.5px;
  }
  li {
    display: flex;
    align-items: center;
    gap: 6px;
  }
  li i {
    width: 9px;
  }
</style>
