<script lang="ts">
  import type { Why } from '../../../../core/why/model.ts';
  import { formatPlacesAside, placesAside } from '../../../../core/why/words.ts';
  import { counted } from '../../../../core/words/activity.ts';
  import Fold from '../../../components/Fold.svelte';
  import PlaceView from './PlaceView.svelte';

  const { why }: { why: Why } = $props();
  const OPEN_PLACES = 2;
  const { places, chain } = $derived(why);
  const aside = $derived(placesAside(places));
  const gist = $derived(
    `The lines of ${counted(places.flatMap(({ pids }) => pids).length, 'process', 'processes')}` +
      (places.some(({ kernels }) => kernels.length > 0) ? ', and of the GPU' : ''),
  );
</script>

{#if places.length > 0}
  <Fold title="Stacks" {gist}>
    {#if chain.length > 1}
      <div>
        <h3 class="caption">Each waits for the next</h3>
        <ol>
          {#each chain as link (link)}<li>{link.text}</li>{/each}
        </ol>
      </div>
    {/if}
    {#each places.filter((place) => !aside.includes(place)) as place, index (place)}
      <PlaceView {place} {chain} open={index < OPEN_PLACES} />
    {/each}
    {#if aside.length > 0}
      <details>
        <summary class="soft">{formatPlacesAside(aside)}</summary>
        {#each aside as place (place)}<PlaceView {place} {chain} open={false} />{/each}
      </details>
    {/if}
  </Fold>
{/if}

<style>
  ol {
    margin: 3px 0 0;
    padding-left: 20px;
    overflow-wrap: anywhere;
  }
</style>
