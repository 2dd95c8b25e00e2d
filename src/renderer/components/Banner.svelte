<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import Info from '@lucide/svelte/icons/info';
  import X from '@lucide/svelte/icons/x';
  import type { Snippet } from 'svelte';
  import { handsFocusOn } from '../lib/focus.ts';

  interface Props {
    tone?: 'note' | 'stalled' | 'failed';
    ondismiss?: () => void;
    children: Snippet;
  }
  const { tone = 'note', ondismiss, children }: Props = $props();
  const Icon = $derived(tone === 'note' ? Info : CircleAlert);
</script>

<div class="banner {tone}" role={tone === 'failed' ? 'alert' : 'note'}>
  <span class="icon"><Icon size={16} /></span>
  <div class="words">{@render children()}</div>
  {#if ondismiss}
    <button class="quiet small" aria-label="Dismiss" onclick={ondismiss} {@attach handsFocusOn}>
      <X size={14} />
    </button>
  {/if}
</div>

<style>
  .banner {
    display: flex;
    flex: none;
    gap: 10px;
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--wash, var(--hover));
  }
  .stalled {
    --wash: var(--amber-wash);
    --ink: var(--amber);
  }
  .failed {
    --wash: var(--red-wash);
    --ink: var(--red);
  }
  .icon {
    display: flex;
    padding-top: 2px;
    color: var(--ink, var(--text-soft));
  }
  .words {
    flex: 1;
    min-width: 0;
    overflow-wrap: anywhere;
  }
  button {
    margin: -3px -6px;
  }
</style>
