<script lang="ts">
  import { UNKNOWN } from '../../core/words/format.ts';

  const { facts }: { facts: [label: string, value: string | number | null][] } = $props();
</script>

<dl>
  {#each facts as [label, value] (label)}
    <dt class="soft">{label}</dt>
    <dd>{value ?? UNKNOWN}</dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: fit-content(45%) 1fr;
    gap: 5px 24px;
    overflow-wrap: anywhere;
  }
  dt::first-letter {
    text-transform: uppercase;
  }
</style>
