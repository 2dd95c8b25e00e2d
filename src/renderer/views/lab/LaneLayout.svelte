<script lang="ts">
  import type { Snippet } from 'svelte';

  // Facts, plot and code. The axis uses the same columns, so that it lines up with the plots.
  const { children }: { children: Snippet } = $props();
</script>

<div>{@render children()}</div>

<style>
  div {
    display: grid;
    grid-template-columns: 200px minmax(0, 1fr) 236px;
    gap: 2px 20px;
  }
  @container (width < 840px) {
    div {
      grid-template-columns: 184px minmax(0, 1fr);
    }
    div > :global(code) {
      grid-column: 2;
    }
  }
  @container (width < 440px) {
    div {
      grid-template-columns: minmax(0, 1fr);
    }
    div > :global(code) {
      grid-column: 1;
    }
  }
</style>
