<script lang="ts">
  import Chevron from '@lucide/svelte/icons/chevron-right';
  import type { Snippet } from 'svelte';

  /** A panel that is closed until it is wanted. `gist` says what is inside. */
  const { title, gist, children }: { title: string; gist: string; children: Snippet } = $props();
</script>

<section class="card" aria-label={title}>
  <details>
    <summary>
      <Chevron size={15} />
      <h2>{title}</h2>
      <span class="soft clip">{gist}</span>
    </summary>
    <div>{@render children()}</div>
  </details>
</section>

<style>
  section {
    flex: none;
    min-width: 0;
  }
  summary {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 11px 18px 11px 14px;
    border-radius: var(--radius);
    outline-offset: -2px;
    cursor: default;
    white-space: nowrap;
  }
  summary:hover {
    background: var(--hover);
  }
  details[open] > summary > :global(svg) {
    rotate: 90deg;
  }
  div {
    display: flex;
    flex-direction: column;
    gap: 10px;
    padding: 0 18px 16px;
  }
</style>
