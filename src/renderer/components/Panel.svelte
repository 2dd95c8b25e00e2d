<script lang="ts">
  import type { Snippet } from 'svelte';

  const { title, tools, children }: { title: string; tools?: Snippet; children: Snippet } =
    $props();
</script>

<section class="card" aria-label={title}>
  <div class="head">
    <h2>{title}</h2>
    {@render tools?.()}
  </div>
  {@render children()}
</section>

<style>
  section {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 10px;
    min-width: 0;
    padding: 12px 18px 16px;
  }
  .head {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px 12px;
    min-height: 26px;
  }
  h2 {
    margin-right: auto;
    overflow-wrap: anywhere;
  }
</style>
