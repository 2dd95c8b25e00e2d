<script lang="ts">
  import type { Detail, Span, TimelineDetail } from '../../../../core/snapshot/detail.ts';
  import Lanes from '../Lanes.svelte';
  import TimeChart from '../TimeChart.svelte';
  import UsageChart from './UsageChart.svelte';

  interface Props {
    detail: Detail;
    timeline: TimelineDetail;
    onzoom: (span: Span) => void;
  }
  const { detail, timeline, onzoom }: Props = $props();
</script>

<div>
  {#if detail.usage}
    <UsageChart axis={detail} usage={detail.usage} {onzoom} />
  {:else}
    <TimeChart
      title="GPU busy"
      {detail}
      values={timeline.busy}
      format={(value) => `${Math.round(value)}%`}
      top={100}
      {onzoom}
    />
  {/if}
  <Lanes label="Long launches" spans={timeline.launches} times={detail.times} />
</div>
