<script lang="ts">
  import type { Detail, SensorCurves, Span } from '../../../core/snapshot/detail.ts';
  import Lanes from './Lanes.svelte';
  import TimeChart from './TimeChart.svelte';

  interface Props {
    detail: Detail;
    sensors: SensorCurves;
    startedAt: string | null;
    onzoom: (span: Span) => void;
  }
  const { detail, sensors, startedAt, onzoom }: Props = $props();
  const FIGURES = [
    ['clockMhz', 'Clock', ' MHz'],
    ['celsius', 'Heat', ' °C'],
    ['watts', 'Power', ' W'],
    ['utilisationPercent', 'Card busy', '%'],
  ] as const;
  const throttles = $derived(
    sensors.throttles.map(({ name, span }) => ({ name: `Slowed by ${name}`, span })),
  );
</script>

{#each FIGURES.filter( ([key]) => sensors[key].some((value) => value !== null) ) as [key, title, unit], index (key)}
  <div>
    <TimeChart
      {title}
      {detail}
      values={sensors[key]}
      format={(value) => `${Math.round(value)}${unit}`}
      height={90}
      {startedAt}
      {onzoom}
    />
    {#if index === 0}<Lanes label="Throttling" spans={throttles} times={detail.times} />{/if}
  </div>
{/each}

<style>
  div {
    min-width: 0;
  }
</style>
