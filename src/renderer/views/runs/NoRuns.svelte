<script lang="ts">
  import { view } from '../../lib/view.ts';

  const { dir }: { dir: string } = $props();
</script>

<div>
  {#if view.filter.trim()}
    <h2>No run matches “{view.filter}”</h2>
    <p class="soft">The filter looks at name, state, device, host and id. Esc clears it.</p>
  {:else}
    <h2>No runs yet</h2>
    <p class="soft">
      Press Start to try a workload. Your own programs appear here by themselves once they write to
      this folder:
    </p>
    <code class="soft">{dir}</code>
  {/if}
</div>

<style>
  div {
    position: absolute;
    inset: 72px 24px 0;
    display: grid;
    place-content: center;
    gap: 4px;
    text-align: center;
    overflow-wrap: anywhere;
  }
  p {
    max-width: 440px;
    margin-inline: auto;
  }
</style>
