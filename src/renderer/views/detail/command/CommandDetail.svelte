<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Activity } from '../../../../core/snapshot/activity.ts';
  import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
  import Banner from '../../../components/Banner.svelte';
  import Headline from '../Headline.svelte';
  import RunsInside from '../RunsInside.svelte';
  import FailedCalls from './FailedCalls.svelte';
  import IdleLines from './IdleLines.svelte';
  import KernelTable from './KernelTable.svelte';
  import Verdict from './Verdict.svelte';

  interface Props {
    run: Snapshot;
    activity: Activity;
    charts: Snippet;
    evidence: Snippet;
  }
  const { run, activity, charts, evidence }: Props = $props();

  const hasCount = $derived(!!run.progress || run.unit !== 'launches');
  const usesGpu = $derived(activity.verdict === 'worked');
  const idle = $derived(activity.idle?.summary && !run.stall ? activity.idle : null);
  // A command that the window started is read by its output, which must not be pushed out of sight.
  const isIdleFirst = $derived(usesGpu && !run.error && !run.command?.columns);
  const isVerdictFirst = $derived(!hasCount || activity.running.length > 0);
</script>

{#snippet verdict()}<Verdict {run} {activity} isHeadline={usesGpu && !hasCount} />{/snippet}

<div class="first">
  {#if activity.hint}<Banner>{activity.hint}</Banner>{/if}
  {#if activity.failures.length > 0}<FailedCalls failures={activity.failures} />{/if}
  {#if hasCount}<Headline {run} />{/if}
  {#if isVerdictFirst}{@render verdict()}{/if}
  {#if idle && isIdleFirst}<IdleLines {idle} />{/if}
  <RunsInside id={run.id} title="Runs inside it" />
  {@render evidence()}
</div>
<div class="later">
  {#if idle && !isIdleFirst}<IdleLines {idle} />{/if}
  {#if usesGpu || hasCount || activity.idle?.summary || Object.keys(run.values).length > 0}
    {@render charts()}
  {/if}
  {#if !isVerdictFirst}{@render verdict()}{/if}
  {#if activity.kernels.length > 0}<KernelTable kernels={activity.kernels} />{/if}
</div>
