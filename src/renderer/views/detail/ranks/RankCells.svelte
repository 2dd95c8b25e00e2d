<script lang="ts">
  import type { RankGroup, Ranks } from '../../../../core/snapshot/ranks.ts';
  import type { Span } from '../../../../core/words/ranks.ts';
  import { formatGroup } from '../../../../core/words/rank-groups.ts';
  import { ROLE_WORDS } from './roles.ts';

  interface Props {
    ranks: Ranks;
    /** The group under the pointer. The ranks that it needs are ringed. */
    focus: RankGroup | null;
    onpoint: (rank: number | null) => void;
  }
  const { ranks, focus, onpoint }: Props = $props();
  const [MOST_WITH_WORDS, MOST_WITH_NUMBERS, MOST_CELLS] = [8, 64, 1024];

  const perCell = $derived(Math.ceil(ranks.count / MOST_CELLS));
  const cellsIn = (spans: Span[]): number[] =>
    spans.flatMap(([first, last]) => {
      const from = Math.floor(first / perCell);
      const to = Math.min(MOST_CELLS - 1, Math.floor(last / perCell));
      return Array.from({ length: Math.max(0, to - from + 1) }, (_, at) => from + at);
    });
  // The groups come most telling first, and a cell of several ranks shows its most telling one.
  const cells = $derived.by(() => {
    const all = new Array<RankGroup | null>(Math.ceil(ranks.count / perCell)).fill(null);
    for (const group of ranks.groups) for (const at of cellsIn(group.ranks)) all[at] ??= group;
    return all;
  });
  const needed = $derived(new Set(cellsIn(focus?.waitsFor ?? [])));
  const size = $derived(
    ranks.count <= MOST_WITH_WORDS
      ? 'large'
      : ranks.count <= MOST_WITH_NUMBERS
        ? 'middle'
        : 'small',
  );

  function titleOf(group: RankGroup | null, at: number): string {
    const last = Math.min(ranks.count, (at + 1) * perCell) - 1;
    const who = perCell === 1 ? `Rank ${at}` : `Ranks ${at * perCell} to ${last}`;
    return `${who}: ${group ? formatGroup(group) : 'not reporting'}`;
  }
</script>

<div
  class={['cells digits', size]}
  role="img"
  aria-label="Map of the ranks"
  onpointerleave={() => onpoint(null)}
>
  {#each cells as group, at (at)}
    <div
      role="presentation"
      class={{ needed: needed.has(at) }}
      data-role={group?.role ?? 'absent'}
      title={titleOf(group, at)}
      onpointerenter={() => onpoint(at * perCell)}
    >
      {#if size === 'large'}
        <b>Rank {at}</b>{group ? ROLE_WORDS[group.role] : 'Not reporting'}
      {:else if size === 'middle'}{at}{/if}
    </div>
  {/each}
</div>

<style>
  .cells {
    display: grid;
  }
  .large {
    grid-template-columns: repeat(auto-fill, minmax(104px, 1fr));
    gap: 8px;
  }
  .middle {
    grid-template-columns: repeat(16, minmax(0, 44px));
    gap: 4px;
    font-size: 12px;
    text-align: center;
  }
  .small {
    grid-template-columns: repeat(64, minmax(0, 14px));
    gap: 2px;
  }
  .large div,
  .middle div {
    border: 1px solid var(--fill);
    border-radius: 6px;
    background: var(--wash);
    color: var(--tone);
  }
  .large div {
    display: grid;
    padding: 6px 10px;
  }
  .middle div {
    padding: 4px 0;
  }
  b {
    color: var(--text);
    font-weight: 600;
  }
  .small div {
    aspect-ratio: 1;
    border-radius: 2px;
    background: var(--fill);
  }
  .small :is([data-role='holds'], [data-role='failed']) {
    position: relative;
    outline: 2px solid var(--tone);
  }
  .cells [data-role='absent'] {
    border: 1px dashed var(--line-strong);
    background: none;
  }
  .cells .needed {
    position: relative;
    outline: 2px solid var(--text);
    outline-offset: 1px;
  }
  .small .needed {
    outline-offset: -2px;
  }
</style>
