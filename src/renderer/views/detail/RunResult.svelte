<script lang="ts">
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { hasEnded } from '../../../core/verdict/state.ts';
  import { formatResult } from '../../../core/words/format.ts';
  import FactList from '../../components/FactList.svelte';
  import Panel from '../../components/Panel.svelte';
  import { request } from '../../lib/backend.ts';

  const { run }: { run: Snapshot } = $props();
  const endedId = $derived(hasEnded(run.state) ? run.id : null);
  const results = $derived(Object.entries(run.results));
  let picture = $state<string | null>(null);

  $effect(() => {
    if (endedId === null) return;
    const loading = request('picture', endedId).then(
      (png) =>
        (picture = png && URL.createObjectURL(new Blob([png.slice()], { type: 'image/png' }))),
      () => null,
    );
    return () => void loading.then((url) => url && URL.revokeObjectURL(url));
  });
</script>

{#if results.length > 0 || picture}
  <Panel title={run.state === 'cancelled' ? 'Partial result' : 'Result'}>
    {#if picture}<img src={picture} alt="The result of {run.name}" />{/if}
    <FactList facts={results.map(([name, value]) => [name, formatResult(value)])} />
  </Panel>
{/if}

<style>
  img {
    align-self: start;
    max-width: 100%;
    max-height: max(420px, 50vh);
    border-radius: 6px;
    background: var(--track);
  }
</style>
