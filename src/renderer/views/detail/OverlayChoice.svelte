<script lang="ts">
  import { untrack } from 'svelte';
  import { isJobRow, type Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { formatDevice, formatMoment } from '../../../core/words/format.ts';
  import { tell } from '../../lib/alert.svelte.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { list, view } from '../../lib/view.ts';

  let { run, otherId = $bindable() }: { run: Snapshot; otherId: string | null } = $props();

  const MOST_OF_EACH = 50;
  const FROM_THE_LIST = '/';
  const describe = (other: Snapshot): string =>
    [other.name, other.backend && formatDevice(other), formatMoment(other.startedAt) ?? other.id]
      .filter(Boolean)
      .join(', ');

  // Made again only when runs come or go, so that an open list holds still.
  const choices = $derived.by(() => {
    const { ids } = runs;
    return untrack(() => {
      const others = ids.flatMap((id) => (id === run.id ? [] : (runs.byId.get(id) ?? [])));
      return [true, false]
        .flatMap((same) =>
          others
            .filter((one) => !isJobRow(one) && (one.name === run.name) === same)
            .slice(0, MOST_OF_EACH),
        )
        .map((other) => ({ id: other.id, label: describe(other) }));
    });
  });

  function choose(id: string | null): void {
    if (id !== FROM_THE_LIST) return void (otherId = id);
    list.tickedIds = [run.id];
    tell(`Select the runs to compare with “${run.name}”, and press Compare.`);
    [view.openId, view.comparedIds] = [null, []];
  }
</script>

{#if choices.length > 0}
  <select aria-label="Lay another run over this one" bind:value={() => otherId, choose}>
    <option value={null}>{otherId ? 'No other run' : 'Compare with…'}</option>
    {#each choices as { id, label } (id)}<option value={id}>{label}</option>{/each}
    <option value={FROM_THE_LIST}>Choose from all runs…</option>
  </select>
{/if}

<style>
  select {
    width: 170px;
    height: 26px;
    font-size: 12.5px;
    text-overflow: ellipsis;
  }
</style>
