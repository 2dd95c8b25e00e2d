<script lang="ts">
  interface Props {
    entries: { name: string; detail: string }[];
    empty: string;
    onremove: (name: string) => void;
  }
  const { entries, empty, onremove }: Props = $props();
</script>

{#each entries as { name, detail } (name)}
  <div>
    <p><code>{name}</code> <span class="soft">{detail}</span></p>
    <button class="quiet small" aria-label="Stop watching {name}" onclick={() => onremove(name)}>
      Remove
    </button>
  </div>
{:else}
  <p class="soft">{empty}</p>
{/each}

<style>
  div {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 12px;
    overflow-wrap: anywhere;
  }
  span {
    margin-left: 6px;
  }
</style>
