<script lang="ts">
  import { terminalText } from '../../../../core/log/text.ts';
  import Panel from '../../../components/Panel.svelte';
  import { request } from '../../../lib/backend.ts';

  const { id, live }: { id: string; live: boolean } = $props();
  let output = $state<string | null>(null);

  $effect(() => {
    const refresh = async (): Promise<void> => {
      output = await request('output', id).catch(() => null);
    };
    void refresh();
    const timer = live ? setInterval(refresh, 500) : undefined;
    return () => clearInterval(timer);
  });
</script>

{#if output}
  <Panel title="Output">
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
    <div tabindex="0" role="log" aria-label="The end of the output">
      <pre>{terminalText(output)}</pre>
    </div>
  </Panel>
{/if}

<style>
  /* Reversed, so that it stays at its end as it grows. */
  div {
    display: flex;
    flex-direction: column-reverse;
    max-height: 220px;
    overflow-y: auto;
  }
  pre {
    margin: 0;
    font: 12px/1.5 var(--mono);
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
