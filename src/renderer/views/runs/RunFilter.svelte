<script lang="ts">
  import { isShortcut } from '../../lib/keys.ts';
  import { view } from '../../lib/view.ts';

  const { onleave }: { onleave: () => void } = $props();
  let input: HTMLInputElement;

  function onkeydown(event: KeyboardEvent): void {
    const inside = event.target === input;
    if (event.key === '/' && isShortcut(event)) input.select();
    else if (event.key === 'Escape' && (inside || isShortcut(event))) view.filter = '';
    else if (!inside || (event.key !== 'ArrowDown' && event.key !== 'Enter')) return;
    if (inside) onleave();
    event.preventDefault();
  }
</script>

<svelte:window {onkeydown} />

<input
  bind:this={input}
  bind:value={view.filter}
  type="search"
  aria-label="Filter the runs"
  placeholder="Filter  /"
  maxlength="200"
/>

<style>
  input {
    width: 190px;
    min-width: 70px;
    margin-left: 6px;
    height: 28px;
    border-color: var(--line);
    font-size: 12.5px;
  }
</style>
