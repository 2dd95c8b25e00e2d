<script lang="ts">
  import Crosshair from '@lucide/svelte/icons/crosshair';
  import { messageOf } from '../../../../core/log/text.ts';
  import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../../core/verdict/state.ts';
  import { isFromBeforeStall } from '../../../../core/why/age.ts';
  import type { Why } from '../../../../core/why/model.ts';
  import { formatPlacesAside, placesAside } from '../../../../core/why/words.ts';
  import { formatMoment } from '../../../../core/words/format.ts';
  import Panel from '../../../components/Panel.svelte';
  import { can, isReport, request } from '../../../lib/backend.ts';
  import PlaceView from './PlaceView.svelte';

  const { run }: { run: Snapshot } = $props();
  const OPEN_PLACES = 2;
  let latest = $state.raw<Why | null>(null);
  let failure = $state<string | null>(null);
  let isLooking = $state(false);

  const id = $derived(run.id);
  const live = $derived(isLive(run.state));
  const isStalled = $derived(!!run.stall);
  const mayAsk = $derived(live && !run.isCopy && !isReport);
  const why = $derived(latest && !isFromBeforeStall(latest, run) ? latest : null);
  const aside = $derived(placesAside(why?.places ?? []));

  $effect(() => {
    void [live, isStalled]; // --kill-on-stall leaves an answer at a stall, and just before the end
    void request('why', { id, kept: true }).then(
      (kept) => (latest = kept),
      () => undefined,
    );
  });

  async function ask(force: boolean): Promise<void> {
    if (isLooking) return;
    [isLooking, failure] = [true, null];
    try {
      latest = await request('why', { id, kept: false, force });
    } catch (error) {
      failure = messageOf(error);
    }
    isLooking = false;
  }
</script>

{#if why || mayAsk}
  <Panel title={why ? `Where it ${isStalled ? 'is' : 'was'}` : 'Find the line'}>
    {#snippet tools()}
      {#if why}<span class="caption">As of {formatMoment(why.takenAt)}</span>{/if}
      {#if mayAsk && why?.needsForce && can('forceStop')}
        <button class="small" aria-disabled={isLooking} onclick={() => ask(true)}>
          Attach a debugger…
        </button>
      {/if}
      {#if mayAsk}
        <button
          class={['small', isStalled && !why && 'primary']}
          aria-disabled={isLooking}
          onclick={() => ask(false)}
        >
          <Crosshair size={14} />{isLooking
            ? 'Looking…'
            : why
              ? 'Look again'
              : 'Where is it stuck?'}
        </button>
      {/if}
    {/snippet}
    {#if failure}<p class="problem" role="alert">{failure}</p>{/if}
    {#if why}
      <p class="summary" role="status">{why.summary}</p>
      {#if why.chain.length > 1}
        <div>
          <h3 class="caption">Each waits for the next</h3>
          <ol>
            {#each why.chain as link (link)}<li>{link.text}</li>{/each}
          </ol>
        </div>
      {/if}
      {#each why.places.filter((place) => !aside.includes(place)) as place, index (place)}
        <PlaceView {place} chain={why.chain} open={index < OPEN_PLACES} />
      {/each}
      {#if aside.length > 0}
        <details>
          <summary class="soft">{formatPlacesAside(aside)}</summary>
          {#each aside as place (place)}<PlaceView {place} chain={why.chain} open={false} />{/each}
        </details>
      {/if}
      {#each why.gaps as gap (gap)}<p class="soft">{gap}</p>{/each}
    {:else if isStalled}
      <p class="soft">A look shows what it waits for, and at which line. The job stays alive.</p>
    {/if}
  </Panel>
{/if}

<style>
  .summary {
    font-weight: 600;
    overflow-wrap: anywhere;
  }
  ol {
    margin: 3px 0 0;
    padding-left: 20px;
    overflow-wrap: anywhere;
  }
</style>
