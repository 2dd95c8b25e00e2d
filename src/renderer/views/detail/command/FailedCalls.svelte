<script lang="ts">
  import type { Failure } from '../../../../core/snapshot/activity.ts';
  import { formatFailure } from '../../../../core/words/activity.ts';
  import Banner from '../../../components/Banner.svelte';
  import Panel from '../../../components/Panel.svelte';

  const { failures }: { failures: Failure[] } = $props();
</script>

<Panel title="Failed CUDA calls">
  {#each failures.toReversed() as failure, index (index)}
    <Banner tone={failure.status === 'fatal' || failure.status === 'last' ? 'failed' : 'note'}>
      <p>{formatFailure(failure)}</p>
      {#if failure.advice}<p class="soft">{failure.advice}</p>{/if}
    </Banner>
  {/each}
</Panel>
