<script lang="ts">
  import { HERE, STATE_FILTERS } from '../../../core/listing/filter.ts';
  import { kindOfError } from '../../../core/words/format.ts';
  import { ANY_ERROR, clearFilters, filters, isFiltered, PERIODS } from '../../lib/filters.ts';
  import { focusPage, handsFocusOn } from '../../lib/focus.ts';
  import { isShortcut } from '../../lib/keys.ts';
  import { runs } from '../../lib/runs.svelte.ts';

  const { onleave }: { onleave: () => void } = $props();
  const MOST_CHOICES = 50;
  let input: HTMLInputElement;

  const rows = $derived(runs.families.get('') ?? []);
  const choicesOf = (all: (string | null | undefined)[], chosen: string): string[] =>
    [
      ...new Set(
        [chosen, ...all].flatMap((one) => (one && one !== ANY_ERROR && one !== HERE ? one : [])),
      ),
    ]
      .slice(0, MOST_CHOICES)
      .sort();
  const places = $derived(
    choicesOf(
      rows.map(({ place }) => place),
      filters.place,
    ),
  );
  const errors = $derived(
    choicesOf(
      rows.map(({ error, job }) => (error ? kindOfError(error) : job?.reason)),
      filters.error,
    ),
  );

  function onkeydown(event: KeyboardEvent): void {
    const inside = event.target === input;
    if (event.key === '/' && isShortcut(event)) input.select();
    else if (event.key === 'Escape' && inside) filters.text = '';
    else if (!inside || (event.key !== 'ArrowDown' && event.key !== 'Enter')) return;
    if (event.key === 'Escape') focusPage();
    else if (inside) onleave();
    event.preventDefault();
  }
</script>

<svelte:window {onkeydown} />

<search>
  <input
    bind:this={input}
    bind:value={filters.text}
    class="small words"
    type="search"
    aria-label="Filter the runs"
    placeholder="Filter  /"
    maxlength="200"
  />
  <select
    class={['small', { set: filters.state }]}
    aria-label="Filter by state"
    bind:value={filters.state}
  >
    <option value="">Any state</option>
    {#each STATE_FILTERS as state (state)}
      <option value={state}>{state.charAt(0).toUpperCase() + state.slice(1)}</option>
    {/each}
  </select>
  <select
    class={['small', { set: filters.period }]}
    aria-label="Filter by date"
    bind:value={filters.period}
  >
    {#each Object.entries(PERIODS) as [value, words] (value)}<option {value}>{words}</option>{/each}
  </select>
  {#if filters.period === 'between'}
    <input class="small" type="date" aria-label="First day" bind:value={filters.from} />
    <input
      class="small"
      type="date"
      aria-label="Last day"
      min={filters.from}
      bind:value={filters.to}
    />
  {/if}
  {#if errors.length > 0 || filters.error}
    <select
      class={['small', { set: filters.error }]}
      aria-label="Filter by error"
      bind:value={filters.error}
    >
      <option value="">Error or not</option>
      <option value={ANY_ERROR}>Any error</option>
      {#each errors as error (error)}<option value={error}>{error}</option>{/each}
    </select>
  {/if}
  {#if places.length > 0 || filters.place}
    <select
      class={['small', { set: filters.place }]}
      aria-label="Filter by place"
      bind:value={filters.place}
    >
      <option value="">Any place</option>
      <option value={HERE}>This machine</option>
      {#each places as place (place)}<option value={place}>{place}</option>{/each}
    </select>
  {/if}
  {#if isFiltered()}
    <button
      class="quiet small"
      aria-label="Clear the filters"
      onclick={clearFilters}
      {@attach handsFocusOn}
    >
      Clear
    </button>
  {/if}
</search>

<style>
  search {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    padding: 2px 10px 4px 14px;
  }
  input,
  select {
    border-color: var(--line);
  }
  .words {
    flex: 1 1 70px;
    width: 70px;
    max-width: 260px;
  }
  select {
    max-width: 116px;
    padding: 0 4px;
    color: var(--text-soft);
    text-overflow: ellipsis;
  }
  .set {
    border-color: var(--accent);
    color: var(--text);
  }
</style>
