<script lang="ts">
  import type { RankGroup, Ranks } from '../../../../core/snapshot/ranks.ts';
  import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../../core/verdict/state.ts';
  import { capital, formatCount, shortGpuName } from '../../../../core/words/format.ts';
  import { formatGroup } from '../../../../core/words/rank-groups.ts';
  import { formatSpans, sizeOf, type Span } from '../../../../core/words/ranks.ts';
  import Panel from '../../../components/Panel.svelte';
  import RankCells from './RankCells.svelte';
  import { ROLE_WORDS } from './roles.ts';

  const { run, ranks }: { run: Snapshot; ranks: Ranks } = $props();
  let pointedAt = $state<number | null>(null);

  const has = (spans: Span[], rank: number | null): boolean =>
    spans.some(([first, last]) => rank !== null && first <= rank && rank <= last);
  const focus = $derived(ranks.groups.find((group) => has(group.ranks, pointedAt)) ?? null);
  const isOver = $derived(!isLive(run.state));

  /** Only for a group of one, since each rank has its own. */
  function whereIs(group: RankGroup): string {
    const [rank] = sizeOf(group.ranks) === 1 ? (group.ranks[0] ?? []) : [];
    const one = ranks.processes.find((process) => process.rank === rank);
    const host = one?.host ?? (rank === ranks.straggler?.rank ? ranks.straggler?.host : null);
    return [host, one?.device && shortGpuName(one.device), one?.pid && `process ${one.pid}`]
      .filter(Boolean)
      .join(' · ');
  }
</script>

<Panel title={isOver ? 'Ranks, as last seen' : 'Ranks'}>
  {#snippet tools()}
    <span class="caption digits">
      {ranks.reporting < ranks.count ? `${formatCount(ranks.reporting)} of ` : ''}{formatCount(
        ranks.count,
      )}
    </span>
  {/snippet}
  <RankCells {ranks} {focus} onpoint={(rank) => (pointedAt = rank)} />
  <ul>
    {#each ranks.groups as group, index (index)}
      <li
        class={{ pointed: group === focus }}
        data-role={group.role}
        onpointerenter={() => (pointedAt = group.ranks[0]?.[0] ?? null)}
        onpointerleave={() => (pointedAt = null)}
      >
        <span class="role"><i></i>{ROLE_WORDS[group.role]}</span>
        <b class="digits">{capital(formatSpans(group.ranks))}</b>
        <span class="text">{formatGroup(group)} <span class="soft">{whereIs(group)}</span></span>
      </li>
    {/each}
  </ul>
</Panel>

<style>
  ul {
    display: grid;
    grid-template-columns: max-content fit-content(35%) minmax(0, 1fr);
    margin: 0 -8px;
    padding: 0;
    list-style: none;
  }
  li {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    gap: 16px;
    padding: 4px 8px;
    border-radius: 6px;
  }
  .pointed {
    background: var(--hover);
  }
  .role {
    color: var(--tone);
    font-weight: 550;
    white-space: nowrap;
  }
  i {
    display: inline-block;
    width: 10px;
    height: 10px;
    margin-right: 8px;
    border-radius: 2px;
    background: var(--fill);
  }
  b {
    font-weight: 550;
  }
  .text {
    overflow-wrap: anywhere;
  }
  .soft {
    display: inline-block;
    margin-left: 8px;
  }
  @media (width < 640px) {
    ul {
      grid-template-columns: max-content minmax(0, 1fr);
    }
    li {
      row-gap: 0;
    }
    .text {
      grid-column: 1 / -1;
    }
  }
</style>
