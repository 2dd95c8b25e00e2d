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

  const { run, activity, charts }: { run: Snapshot; activity: Activity; charts: Snippet } =
    $props();
</script>

<div class="first">
  {#if activity.hint}<Banner>{activity.hint}</Banner>{/if}
  {#if activity.failures.length > 0}<FailedCalls failures={activity.failures} />{/if}
  {#if run.progress || run.unit !== 'launches'}<Headline {run} />{/if}
  <Verdict {run} {activity} />
  {#if activity.idle?.summary && !run.stall}<IdleLines idle={activity.idle} />{/if}
  <RunsInside id={run.id} title="Runs inside it" />
</div>
<div class="later">
  {#if activity.verdict === 'worked' || activity.idle?.summary || run.progress || run.unit !== 'launches' || Object.keys(run.values).length > 0}{@render charts()}{/if}
  {#if activity.kernels.length > 0}<KernelTable kernels={activity.kernels} />{/if}
</div>
