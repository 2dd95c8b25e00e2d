<script lang="ts">
  import type { Excerpt } from '../../../../core/why/model.ts';
  import { formatFrame } from '../../../../core/why/words.ts';

  const { excerpt }: { excerpt: Excerpt } = $props();
</script>

<figure>
  <figcaption class="caption clip" title={excerpt.file}>{formatFrame(excerpt)}</figcaption>
  {#each excerpt.lines as { line, text } (line)}
    <code aria-current={line === excerpt.line ? 'step' : undefined}>
      <span class="number">{line}</span><span>{text}</span>
    </code>
  {/each}
</figure>

<style>
  figure {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    margin: 8px 0;
    padding-bottom: 6px;
    border: 1px solid var(--line);
    border-radius: 6px;
    background: var(--surface);
  }
  figcaption {
    grid-column: 1 / -1;
    padding: 6px 12px 4px;
  }
  code {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    gap: 14px;
    padding: 2px 12px;
    color: var(--text-soft);
    font-size: 12.5px;
    white-space: pre-wrap;
  }
  [aria-current] {
    background: var(--wash, var(--hover));
    box-shadow: inset 3px 0 var(--ink, var(--accent));
    color: var(--text);
    font-weight: 600;
  }
  .number {
    text-align: right;
    user-select: none;
  }
</style>
