<script lang="ts">
  import type { Activity } from '../../../../core/snapshot/activity.ts';
  import { formatKernelTime } from '../../../../core/words/activity.ts';
  import { formatCount } from '../../../../core/words/format.ts';
  import Fold from '../../../components/Fold.svelte';

  const { kernels }: { kernels: Activity['kernels'] } = $props();
  const longest = $derived(Math.max(...kernels.map(({ seconds }) => seconds)) || 1);
</script>

<Fold title="Kernels" gist="Most time is in {kernels[0]?.label}">
  <table class="digits">
    <thead class="caption">
      <tr><th>Name</th><th>Launches</th><th>Each</th><th colspan="2">In all</th></tr>
    </thead>
    <tbody>
      {#each kernels as kernel, index (index)}
        <tr>
          <td class="clip" title={[kernel.name, ...kernel.holds].join('\n')}>
            <code>{kernel.label}</code>
          </td>
          <td>{formatCount(kernel.launches)}</td>
          <td class="soft">
            {formatKernelTime({ ...kernel, seconds: kernel.seconds / (kernel.launches || 1) })}
          </td>
          <td>{formatKernelTime(kernel)}</td>
          <td class="share"><i style:width="{(100 * kernel.seconds) / longest}%"></i></td>
        </tr>
      {/each}
    </tbody>
  </table>
  {#if kernels.some(({ estimated }) => estimated)}
    <p class="caption">≈ is worked out from a sample of the launches.</p>
  {/if}
</Fold>

<style>
  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
  }
  th,
  td {
    height: 26px;
    padding: 0;
    font-weight: inherit;
    text-align: right;
    white-space: nowrap;
  }
  th:not(:first-child) {
    width: 92px;
  }
  th:last-child {
    width: 184px;
    padding-right: 92px;
  }
  tr > :first-child {
    text-align: left;
  }
  td {
    border-top: 1px solid var(--line);
  }
  .share {
    padding-left: 14px;
  }
  i {
    display: block;
    min-width: 2px;
    height: 8px;
    border-radius: 2px;
    background: var(--settled);
  }
  @media (width < 640px) {
    th:not(:first-child),
    th:last-child {
      width: 76px;
      padding: 0;
    }
    tr > :nth-child(3),
    .share {
      display: none;
    }
  }
</style>
