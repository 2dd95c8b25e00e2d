<script lang="ts">
  import { can } from '../../lib/backend.ts';
  import { clearFilters, isFiltered } from '../../lib/filters.ts';
  import { handsFocusOn } from '../../lib/focus.ts';
  import { runs } from '../../lib/runs.svelte.ts';

  const { dir }: { dir: string } = $props();
  const unreached = $derived(runs.hosts.filter(({ state }) => state !== 'connected'));
</script>

<div>
  {#if isFiltered() && runs.ids.length > 0}
    <h2>No run matches</h2>
    <p class="soft">Words are looked for in each row’s name, state, device and remark.</p>
    <p>
      <button class="small" onclick={clearFilters} {@attach handsFocusOn}>Show all runs</button>
    </p>
  {:else if unreached.length > 0}
    <h2>No runs on this machine</h2>
    <p class="soft">
      Those of {unreached.map(({ name }) => name).join(', ')} will show once there is a link.
    </p>
  {:else}
    <h2>No runs yet</h2>
    <p class="soft">
      {#if can('launch')}Start a demo, or run a command.{:else}Start a job with <code>
          warpwatch exec -- python train.py
        </code>.{/if} Your own programs appear here by themselves once they write to this folder:
    </p>
    <code class="soft">{dir}</code>
  {/if}
</div>

<style>
  div {
    position: absolute;
    inset: 32px 24px 0;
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
