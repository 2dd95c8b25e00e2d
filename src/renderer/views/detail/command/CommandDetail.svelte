<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import type { Activity } from '../../../../core/snapshot/activity.ts';
  import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../../core/verdict/state.ts';
  import Banner from '../../../components/Banner.svelte';
  import { runs } from '../../../lib/runs.svelte.ts';
  import Headline from '../Headline.svelte';
  import RunList from '../RunList.svelte';
  import RunMessages from '../RunMessages.svelte';
  import FailedCalls from './FailedCalls.svelte';
  import KernelTable from './KernelTable.svelte';
  import ProgramOutput from './ProgramOutput.svelte';
  import Verdict from './Verdict.svelte';

  const { run, activity, charts }: { run: Snapshot; activity: Activity; charts: Snippet } =
    $props();
  const MAX_LISTED = 50;

  const id = $derived(run.id);
  const childIds = $derived(
    runs.ids.filter((one) => untrack(() => runs.byId.get(one))?.parent === id).slice(0, MAX_LISTED),
  );
</script>

{#if run.progress || run.unit !== 'launches'}<Headline {run} />{/if}
<Verdict {run} {activity} />
<RunMessages {run} mapped={false} />
{#if activity.hint}<Banner>{activity.hint}</Banner>{/if}
{#if childIds.length > 0}
  <RunList title="Runs inside it" members={childIds.flatMap((one) => runs.byId.get(one) ?? [])} />
{/if}
{#if activity.verdict === 'worked' || run.unit !== 'launches' || Object.keys(run.values).length > 0}{@render charts()}{/if}
{#if activity.kernels.length > 0}<KernelTable kernels={activity.kernels} />{/if}
{#if activity.failures.length > 0}<FailedCalls failures={activity.failures} />{/if}
<ProgramOutput {id} live={isLive(run.state)} />
