<script lang="ts">
  import CloudOff from '@lucide/svelte/icons/cloud-off';
  import Gpu from '@lucide/svelte/icons/gpu';
  import Server from '@lucide/svelte/icons/server';
  import type { HostStatus } from '../../../core/contracts/hosts.ts';
  import { can, request } from '../../lib/backend.ts';
  import DeviceCard from './DeviceCard.svelte';

  const { host }: { host: HostStatus } = $props();
  const { name, state, problem, gpus } = $derived(host);
</script>

{#if state === 'disconnected'}
  <DeviceCard icon={CloudOff} name="{name} is disconnected" absent>
    {problem}
    {#if can('reconnect')}<button class="link" onclick={() => request('reconnect', name)}>
        Try now
      </button>{/if}
  </DeviceCard>
{:else if state === 'connecting' || problem || !gpus?.length}
  <DeviceCard icon={Server} {name} absent={state === 'connecting' || !!problem}>
    {state === 'connecting' ? 'Connecting…' : (problem ?? 'Connected')}
  </DeviceCard>
{/if}
{#each gpus ?? [] as card, index (index)}
  <DeviceCard icon={Gpu} name={card.name ?? 'GPU'} sensors={card} isLocal={false}>
    GPU {index} on {name}
  </DeviceCard>
{/each}

<style>
  button {
    color: var(--accent);
  }
</style>
