<script lang="ts">
  import type { Snippet } from 'svelte';
  import { catchFocus } from '../lib/focus.ts';

  const { title, width, children }: { title: string; width: number; children: Snippet } = $props();
  let dialog: HTMLDialogElement;

  export const open = (): void => void (dialog.open || dialog.showModal());
  export const close = (): void => dialog.close();
</script>

<dialog
  bind:this={dialog}
  class="card"
  style:width="{width}px"
  aria-label={title}
  closedby="any"
  onclose={catchFocus}
>
  <h2>{title}</h2>
  {@render children()}
</dialog>

<style>
  dialog {
    padding: 20px;
    color: inherit;
  }
  dialog::backdrop {
    background: rgb(0 0 0 / 35%);
  }
  h2 {
    margin-bottom: 14px;
    font-size: 15px;
  }
</style>
