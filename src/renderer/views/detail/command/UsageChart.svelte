<script lang="ts">
  import type { Detail, Span, UsageCurves } from '../../../../core/snapshot/detail.ts';
  import { USE_NAMES } from '../../../../core/words/idle.ts';
  import TimeChart from '../TimeChart.svelte';

  interface Props {
    /** Its run's, among several. */
    letter?: string;
    axis: Pick<Detail, 'times' | 'stalls' | 'phases'>;
    usage: UsageCurves;
    onzoom: (span: Span) => void;
  }
  const { letter, axis, usage: all, onzoom }: Props = $props();
  const wasBusy = $derived(all.some(({ use, percent }) => use === 'busy' && percent.some(Boolean)));
  const usage = $derived(wasBusy ? all : all.filter(({ use }) => use !== 'busy'));
  const subject = $derived(
    wasBusy ? 'GPU busy, and why it was idle' : 'Where the time went, with no GPU work',
  );
  const layers = $derived(
    usage.map(({ use, percent }) => ({
      name: USE_NAMES[use],
      color: `--use-${use}`,
      values: percent,
    })),
  );
</script>

<!-- A chart's series are fixed when it is made. -->
{#key usage.map(({ use }) => use).join()}
  <TimeChart
    title={letter ? `${letter}: ${subject}` : subject}
    detail={axis}
    values={usage[0]?.percent ?? []}
    {layers}
    format={(value) => `${Math.round(value)}%`}
    top={100}
    height={120}
    {onzoom}
  />
{/key}
