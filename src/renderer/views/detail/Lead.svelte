<!-- What has gone wrong, or where the run is: one sentence, and the user's own line. -->
<script lang="ts">
  import { explanationOf } from '../../../core/gpu/cuda-errors.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { isOfThisStandstill } from '../../../core/why/age.ts';
  import { excerptOfCrash } from '../../../core/why/excerpt.ts';
  import { formatStuckBlocks } from '../../../core/words/blocks.ts';
  import { explanationFacts } from '../../../core/words/cuda-errors.ts';
  import {
    capital,
    formatCause,
    formatDuration,
    formatMoment,
  } from '../../../core/words/format.ts';
  import { adviceOnStall, formatLastSeen, formatStillness } from '../../../core/words/stillness.ts';
  import Banner from '../../components/Banner.svelte';
  import FactList from '../../components/FactList.svelte';
  import { can } from '../../lib/backend.ts';
  import type { Asking } from './why/asking.svelte.ts';
  import Source from './why/Source.svelte';

  const { run, asking, mapped }: { run: Snapshot; asking: Asking; mapped: boolean } = $props();
  const { error, stall, quiet, traceback, ranks, lastSeen, stuckBlocks } = $derived(run);
  const why = $derived(asking.why);
  const crash = $derived(excerptOfCrash(traceback));
  // An ended run's answer is in the present tense, so where both name one line, the later words lead.
  const isOnePlace = $derived(
    !!why?.source &&
      why.source.file === lastSeen?.place?.file &&
      why.source.line === lastSeen.place.line,
  );
  const isInError = $derived(isOnePlace && error?.name === 'Stalled');
  const lastWords = $derived(`${capital(formatLastSeen(run))}.`);
  // A debugger's answer names the blocks itself.
  const unfinished = $derived(
    stuckBlocks && !why?.places.some(({ kernels }) => kernels.some(({ groups }) => groups[0]))
      ? `; ${formatStuckBlocks(stuckBlocks)}`
      : '',
  );
  const mayMapBlocks = $derived(
    !mapped &&
      !why &&
      run.backend === 'cuda' &&
      !run.activity &&
      (stall?.cause ?? 'kernel') === 'kernel',
  );
</script>

{#snippet trace()}
  {#if traceback}
    <details open={!crash}>
      <summary>The whole traceback</summary>
      <pre>{traceback}</pre>
    </details>
  {/if}
{/snippet}

{#if error}
  <Banner tone="failed">
    <p class="lead">
      {ranks?.holdup?.cause === 'died' ? ranks.holdup.summary : formatCause(error)}
    </p>
    {const source = $derived(isInError ? why?.source : crash)}
    {#if source}<Source excerpt={source} />{/if}
    {const known = $derived(explanationOf(error.code))}
    {#if known}<FactList facts={explanationFacts(known)} />{/if}
    {@render trace()}
  </Banner>
{/if}
{#if quiet && !(why && isOfThisStandstill(why, run, quiet))}
  <Banner><p>{capital(formatStillness(run))}.</p></Banner>
{/if}
{#if (why && !isInError) || (stall && !error)}
  <section aria-label={stall ? 'Where it is' : 'Where it was'}>
    <Banner tone={stall ? 'stalled' : 'note'}>
      <p class="lead" role="status">
        {isOnePlace ? lastWords : (why?.summary ?? `Stalled: ${formatStillness(run)}.`)}
      </p>
      {const excerpt = $derived(why?.source ?? (stall?.diedOf ? crash : null))}
      {#if excerpt}<Source {excerpt} />{/if}
      {#if stall}
        <p>
          {#if why}No progress for {formatDuration(stall.seconds)}{unfinished}.{/if}
          {adviceOnStall(run)}
          {#if mayMapBlocks}To see which blocks, run it with <code>
              WARPWATCH_BLOCK_MAP=1
            </code>.{/if}
        </p>
        {#if stall.diedOf}{@render trace()}{/if}
      {/if}
      {#if why}
        {#each why.gaps as gap (gap)}<p class="soft">{gap}</p>{/each}
        <p class="foot">
          <span class="caption">
            {isOnePlace ? 'It was asked on' : 'As of'}
            {formatMoment(why.takenAt)}
          </span>
          {#if asking.mayAsk && why.needsForce && can('forceStop')}
            <button class="small" aria-disabled={asking.isLooking} onclick={() => asking.ask(true)}>
              Attach a debugger…
            </button>
          {/if}
        </p>
      {/if}
    </Banner>
  </section>
{/if}
{#if lastSeen && !isOnePlace}<Banner><p>{lastWords}</p></Banner>{/if}
{#if asking.failure}<Banner tone="failed">{asking.failure}</Banner>{/if}

<style>
  .lead {
    font-size: 15px;
    font-weight: 600;
    line-height: 1.35;
  }
  .foot {
    display: flex;
    align-items: center;
    gap: 12px;
    margin-top: 4px;
  }
  details {
    margin-top: 4px;
  }
  pre {
    margin: 8px 0 0;
    font: 12px/1.5 var(--mono);
    white-space: pre-wrap;
  }
</style>
