<script lang="ts">
  import type { Column } from '../../../core/listing/arrangement.ts';
  import { list } from '../../lib/view.ts';

  const { allTicked, ontickall }: { allTicked: boolean; ontickall: () => void } = $props();
  const TITLES: Record<Column, string> = {
    state: 'State',
    name: 'Name',
    started: 'Started',
    device: 'Device',
    progress: 'Progress',
    done: 'Done',
    value: 'Value',
    rate: 'Rate',
    elapsed: 'Elapsed',
    eta: 'ETA',
  };

  function sortBy(column: Column): void {
    const descends = column === list.sort.column ? !list.sort.descends : column === 'started';
    [list.sort, list.anchor] = [{ column, descends }, null];
  }
</script>

<div class="run-columns caption" role="row" aria-rowindex={1} data-repeats>
  <span role="columnheader" class="tick">
    <input
      type="checkbox"
      aria-label="Select all that are listed"
      checked={allTicked}
      onchange={ontickall}
    />
  </span>
  {#each Object.entries(TITLES) as [column, title] (column)}
    {const order = $derived(
      column !== list.sort.column ? undefined : list.sort.descends ? 'descending' : 'ascending',
    )}
    <span role="columnheader" class={column} aria-sort={order}>
      <button class="link" aria-label="Sort by {title}" onclick={() => sortBy(column as Column)}>
        {title}{order ? (list.sort.descends ? '↓' : '↑') : ''}
      </button>
    </span>
  {/each}
  <span role="columnheader" class="action"><span class="for-screen-readers">Actions</span></span>
</div>

<style>
  div {
    flex: none;
    height: 30px;
    /* The same gutter as the scrolling rows below. */
    overflow: hidden;
    scrollbar-gutter: stable;
  }
  .tick {
    display: flex;
  }
  button.link,
  button.link:hover:enabled {
    max-width: none;
  }
  [aria-sort] {
    color: var(--text);
  }
</style>
