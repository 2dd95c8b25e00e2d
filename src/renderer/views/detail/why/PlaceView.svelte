<script lang="ts">
  import {
    tellingFrame,
    type Frame,
    type Link,
    type Place,
    type Thread,
  } from '../../../../core/why/model.ts';
  import {
    formatFrame,
    formatKernel,
    formatLibrary,
    formatPlace,
    formatSpot,
    formatStale,
    formatThread,
    formatThreadsAside,
    framesToShow,
    threadsToShow,
  } from '../../../../core/why/words.ts';
  import { capital } from '../../../../core/words/format.ts';

  const { place, chain, open }: { place: Place; chain: Link[]; open: boolean } = $props();
  const call = $derived(place.cudaCall ?? place.sleepsIn);
  const idle = $derived(place.threads.filter(({ isAside }) => isAside));
</script>

{#snippet line(words: string, frame: Frame | undefined)}
  <li class={{ soft: frame?.file && !frame.isOwn }} title={frame?.file}>
    {words}
    {#if frame?.text && frame.isOwn}<code class="source">{frame.text}</code>{/if}
  </li>
{/snippet}

{#snippet stack(thread: Thread, index: number)}
  <div>
    <h3 class="caption">{formatThread(thread, index, place)}</h3>
    <ul>
      {#each framesToShow(thread) as frame (frame)}{@render line(formatFrame(frame), frame)}{/each}
      {#if formatLibrary(thread)}<li class="soft">{formatLibrary(thread)}</li>{/if}
    </ul>
  </div>
{/snippet}

<details {open}>
  <summary class="clip">{formatPlace(place)} <code class="soft">{place.command}</code></summary>
  <div class="parts">
    {#if place.staleSeconds !== null}<p class="whole">{formatStale(place.staleSeconds)}</p>{/if}
    {#each place.kernels as kernel (kernel)}
      <div>
        <h3 class="caption">GPU: {formatKernel(kernel)}</h3>
        <ul>
          {#each kernel.groups as group (group)}
            {#each group.spots as spot (spot)}
              {@render line(capital(formatSpot(spot, group, kernel)), tellingFrame(spot.frames))}
            {/each}
          {/each}
        </ul>
      </div>
    {/each}
    {#each threadsToShow(place, chain) as [index, thread] (thread)}
      {@render stack(thread, index)}
    {/each}
    {#if place.threads.length === 0}
      <p class="soft">{call ? `Waiting in ${call}.` : 'No stack could be had.'}</p>
    {/if}
    {#if idle.length > 0}
      <details class="whole idle">
        <summary class="soft">{formatThreadsAside(idle)}</summary>
        <div class="parts">
          {#each idle as thread (thread)}
            {@render stack(thread, place.threads.indexOf(thread))}
          {/each}
        </div>
      </details>
    {/if}
  </div>
</details>

<style>
  details {
    padding-top: 8px;
    border-top: 1px solid var(--line);
  }
  .whole {
    grid-column: 1 / -1;
  }
  .idle {
    padding: 0;
    border: 0;
  }
  summary {
    outline-offset: -2px;
  }
  .parts {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(100%, 440px), 1fr));
    gap: 10px 24px;
    padding: 8px 0 0 14px;
  }
  ul {
    display: grid;
    gap: 3px;
    margin: 3px 0 0;
    padding: 0;
    list-style: none;
    overflow-wrap: anywhere;
  }
  .source {
    display: block;
    margin: 2px 0 3px;
    padding: 3px 8px;
    border-radius: 4px;
    background: var(--hover);
  }
</style>
