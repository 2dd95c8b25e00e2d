<script lang="ts">
  import type { Detail, Span } from '../../../core/snapshot/detail.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { formatValue, valuesInOrder } from '../../../core/words/values.ts';
  import TimeChart from './TimeChart.svelte';

  const { run, detail, onzoom }: { run: Snapshot; detail: Detail; onzoom: (span: Span) => void } =
    $props();
  const LOGARITHMIC_FROM = 100;

  const charts = $derived(
    valuesInOrder(run).flatMap(([name, latest]) => {
      const curve = detail.values.find((one) => one.name === name);
      const others = detail.otherValues.find((one) => one.name === name)?.value ?? null;
      const goal = run.convergence?.name === name ? run.convergence.target : null;
      const all = [...(curve?.low ?? []), ...(curve?.high ?? []), ...(others ?? []), goal].filter(
        (one) => one !== null,
      );
      const [least, most] = [Math.min(...all), Math.max(...all)];
      const scale =
        least > 0 && most / least > LOGARITHMIC_FROM ? ('log' as const) : ('fitted' as const);
      return curve ? { name, latest, curve, others, goal, scale } : [];
    }),
  );
</script>

{#each charts as { name, latest, curve, others, goal, scale } (`${name} ${scale}`)}
  <TimeChart
    title={name}
    latest={formatValue(latest) + (goal ? `, target ${formatValue(goal)}` : '')}
    {detail}
    values={curve.value}
    {others}
    range={curve}
    marks={curve.brokenAt}
    {goal}
    {scale}
    format={formatValue}
    {onzoom}
  />
{/each}
