<script lang="ts">
  import type { Detail, Span } from '../../../core/snapshot/detail.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { formatValue, valuesInOrder } from '../../../core/words/values.ts';
  import { scaleFor } from './scale.ts';
  import TimeChart from './TimeChart.svelte';

  const { run, detail, onzoom }: { run: Snapshot; detail: Detail; onzoom: (span: Span) => void } =
    $props();

  const charts = $derived(
    valuesInOrder(run).flatMap(([name, latest]) => {
      const curve = detail.values.find((one) => one.name === name);
      const others = detail.otherValues.find((one) => one.name === name)?.value ?? null;
      const goal = run.convergence?.name === name ? run.convergence.target : null;
      const scale = scaleFor([
        ...(curve?.low ?? []),
        ...(curve?.high ?? []),
        ...(others ?? []),
        goal,
      ]);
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
    isSparse
    marks={curve.brokenAt}
    {goal}
    {scale}
    format={formatValue}
    {onzoom}
  />
{/each}
