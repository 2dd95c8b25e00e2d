<script lang="ts">
  import Cpu from '@lucide/svelte/icons/cpu';
  import Gpu from '@lucide/svelte/icons/gpu';
  import { formatMode } from '../../../core/gpu/driver-mode.ts';
  import { sensorsOf } from '../../../core/gpu/sensors.ts';
  import { formatBytes } from '../../../core/words/format.ts';
  import { can } from '../../lib/backend.ts';
  import { machine } from '../../lib/machine.svelte.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import DeviceCard from './DeviceCard.svelte';
  import HostCards from './HostCards.svelte';

  const found = $derived(machine.found);
  const hidden = $derived(
    machine.sensors.filter(({ uuid }) => !found?.gpus.some((gpu) => gpu.uuid === uuid)),
  );
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
<section aria-label="Devices" tabindex="0">
  {#if !found}
    <DeviceCard icon={Gpu} name={machine.error ? 'GPUs unknown' : 'Looking for GPUs…'} absent>
      {machine.error ?? 'Asking the driver.'}
    </DeviceCard>
  {:else}
    {#each found.gpus as gpu (gpu.index)}
      <DeviceCard
        icon={Gpu}
        name={gpu.name}
        absent={!!gpu.obstacle}
        sensors={sensorsOf(machine.sensors, gpu.uuid)}
      >
        {#if gpu.obstacle}
          {gpu.obstacle.cause} {gpu.obstacle.fix}
        {:else}
          GPU {gpu.index} · {formatBytes(gpu.memoryBytes)} · sm_{gpu.architecture} · {formatMode(
            gpu.mode,
            found.hardwareScheduling,
          )}{gpu.watchdog ? ' · watchdog' : ''}
        {/if}
      </DeviceCard>
    {:else}
      <DeviceCard
        icon={Gpu}
        name={can('launch') ? 'No GPU: workloads run on the CPU' : 'No GPU on this machine'}
        absent
      >
        {found.obstacle?.cause}
        {found.obstacle?.fix}
      </DeviceCard>
    {/each}
    {#each hidden as card, index (index)}
      <DeviceCard icon={Gpu} name={card.name ?? 'GPU'} sensors={card}>
        Not visible to workloads
      </DeviceCard>
    {/each}
    <DeviceCard icon={Cpu} name={found.cpu.name}>CPU · {found.cpu.threads} threads</DeviceCard>
  {/if}
  {#each runs.hosts as host (host.name)}<HostCards {host} />{/each}
</section>

<style>
  section {
    display: flex;
    flex: none;
    gap: 10px;
    flex-wrap: wrap;
    max-height: 34vh;
    overflow: auto;
  }
  @media (height < 600px) or (width < 560px) {
    section {
      max-height: 80px;
    }
  }
</style>
