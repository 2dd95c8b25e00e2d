<script lang="ts">
  import type { Phase } from '../../../core/snapshot/detail.ts';
  import { formatDuration } from '../../../core/words/format.ts';
  import Panel from '../../components/Panel.svelte';

  const { phases }: { phases: Phase[] } = $props();
  const end = $derived(phases.at(-1)?.span[1] || 1);
  const length = ([from, to]: Phase['span']): string =>
    to - from < 10 ? `${Math.max(0, to - from).toFixed(2)} s` : formatDuration(to - from);
</script>

<Panel title="Phases">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
  <ol tabindex="0" aria-label="Phases, in order">
    {#each phases as { name, span }, index (index)}
      <li>
        <span class="clip" title={name}>{name}</span>
        <span class="lane">
          <i
            style:margin-left="{(span[0] / end) * 99}%"
            style:width="{((span[1] - span[0]) / end) * 99}%"
          ></i>
        </span>
        <span class="soft digits length">{length(span)}</span>
      </li>
    {/each}
  </ol>
</Panel>

<style>
  ol {
    max-height: max(220px, 30vh);
    margin: 0;
    padding: 0;
    overflow-y: auto;
  }
  li {
    display: grid;
    grid-template-columns: 1fr 2fr 60px;
    align-items: center;
    gap: 12px;
    height: 24px;
  }
  i {
    display: block;
    min-width: 2px;
    height: 8px;
    border-radius: 2px;
    background: var(--settled);
  }
  .length {
    text-align: right;
  }
</style>
