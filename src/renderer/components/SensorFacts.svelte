<script lang="ts">
  import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
  import type { Sensors } from '../../core/gpu/sensors.ts';
  import { formatThrottle, sensorFacts } from '../../core/words/sensors.ts';

  const { card }: { card: Sensors } = $props();
  const throttle = $derived(formatThrottle(card));
</script>

<div class="sensors digits">
  <dl>
    {#each sensorFacts(card) as [label, value] (label)}
      <div class={label.toLowerCase()}>
        <dt class="caption">{label}</dt>
        <dd>{value}</dd>
      </div>
    {/each}
  </dl>
  {#if throttle}<p><TriangleAlert size={14} />{throttle}</p>{/if}
</div>

<style>
  .sensors,
  dl,
  p {
    display: flex;
    align-items: center;
    gap: 6px;
    font-size: 12.5px;
    white-space: nowrap;
  }
  .sensors {
    flex-wrap: wrap;
  }
  /* Room for the longest figure, so that nothing jitters. */
  .busy,
  .heat {
    min-width: 44px;
  }
  .power {
    min-width: 84px;
  }
  .memory,
  .clock {
    min-width: 116px;
  }
  p {
    color: var(--amber);
    font-weight: 500;
  }
</style>
