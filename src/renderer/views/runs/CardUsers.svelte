<script lang="ts">
  import { untrack } from 'svelte';
  import type { Sensors } from '../../../core/gpu/sensors.ts';
  import { runOf } from '../../../core/listing/card-runs.ts';
  import { formatBytes, UNKNOWN } from '../../../core/words/format.ts';
  import { formatUser } from '../../../core/words/sensors.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { openRun } from '../../lib/view.ts';

  const { card, isLocal }: { card: Sensors; isLocal: boolean } = $props();

  const users = $derived.by(() => {
    void runs.families;
    const all = untrack(() => (card.users?.length ? [...runs.byId.values()] : []));
    return (card.users ?? [])
      .toSorted((a, b) => (b.memoryBytes ?? 0) - (a.memoryBytes ?? 0))
      .map((user) => ({ ...user, run: runOf(user, card, all, isLocal) }));
  });
</script>

{#if users.length > 0}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
  <ul class="digits" aria-label="Who uses {card.name}" tabindex={users.length > 3 ? 0 : undefined}>
    {#each users as user, index (index)}
      <li title={formatUser(user)}>
        <span class="soft">{user.pid}</span>
        <span class="clip">{user.user ?? UNKNOWN}</span>
        <span class="memory">{formatBytes(user.memoryBytes)}</span>
        <span class="clip soft">
          {#if user.run}
            <button class="link" onclick={() => user.run && openRun(user.run.id)}>
              {user.run.name}
            </button>
          {/if}
          {#if user.command !== user.run?.name}{user.command ??
              (user.run ? '' : 'cannot be seen from here')}{/if}
        </span>
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    display: grid;
    flex-basis: 100%;
    grid-template-columns: auto fit-content(96px) auto minmax(0, 1fr);
    gap: 0 12px;
    max-height: 62px;
    margin: 4px 0 0;
    padding: 5px 0 0;
    border-top: 1px solid var(--line);
    overflow-y: auto;
    font-size: 12.5px;
    /* It takes the card's width, and does not set it. */
    contain: inline-size;
  }
  li {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
  }
  .memory {
    text-align: right;
  }
  button.link {
    margin-right: 6px;
    color: var(--accent);
  }
</style>
