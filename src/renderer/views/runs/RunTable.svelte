<script lang="ts">
  import { tick, untrack } from 'svelte';
  import { isRun, type Entry } from '../../../core/listing/arrangement.ts';
  import { partedNames } from '../../../core/listing/distinct-names.ts';
  import { formatCount } from '../../../core/words/format.ts';
  import { act } from '../../lib/actions.ts';
  import { request } from '../../lib/backend.ts';
  import { clearFilters, filters, isFiltered } from '../../lib/filters.ts';
  import { isShortcut, isTyping } from '../../lib/keys.ts';
  import { askToCancel, compare, deleteRuns, MOST_COMPARED } from '../../lib/run-actions.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { list, openRun, view } from '../../lib/view.ts';
  import './columns.css';
  import { Listing } from './listing.svelte.ts';
  import NoRuns from './NoRuns.svelte';
  import RunFilter from './RunFilter.svelte';
  import RunHeading from './RunHeading.svelte';
  import RunRow from './RunRow.svelte';
  import RunTools from './RunTools.svelte';

  const props: { showsLauncher: boolean; onlauncher: (shows: boolean) => void } = $props();
  const ROW_HEIGHT = 40;

  let body: HTMLElement;
  let grid: HTMLElement;
  let scrollTop = $state(0);
  let height = $state(0);

  const listing = new Listing();
  const { entries } = $derived(listing);
  // Only the rows in view exist, so ten thousand runs cost what twenty do.
  const first = $derived(Math.floor(scrollTop / ROW_HEIGHT));
  const inView = $derived(entries.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 1));
  const selectedIndex = $derived(listing.indexOf(view.selectedId));
  const ticked = $derived.by(() => {
    const [ids] = [[...list.tickedIds], runs.ids];
    return new Set(untrack(() => ids.filter((id) => runs.byId.has(id))));
  });
  const parts = $derived(partedNames((runs.families.get('') ?? []).map(({ name }) => name)));
  const allTicked = $derived(ticked.size > 0 && listing.rowIds.every((id) => ticked.has(id)));

  function scrollTo(top: number): void {
    body.scrollTop = top;
    scrollTop = body.scrollTop;
  }

  function reveal(index: number): void {
    const top = index * ROW_HEIGHT;
    const withHeading = isRun(entries[index - 1]) ? top : top - ROW_HEIGHT;
    scrollTo(Math.min(withHeading, Math.max(body.scrollTop, top + ROW_HEIGHT - body.clientHeight)));
    noteAnchor();
  }

  function noteAnchor(): void {
    scrollTop = body.scrollTop;
    const key = scrollTop > 0 && entries[first]?.key;
    // A filter is an excursion: the place to come back to is the one before it.
    if (!isFiltered()) list.anchor = key ? { key, offset: scrollTop % ROW_HEIGHT } : null;
  }

  function select(index: number, step: 1 | -1 = 1): void {
    const at = listing.runNear(index, step);
    grid.focus();
    if (at < 0) return;
    view.selectedId = entries[at]?.key ?? null;
    reveal(at);
  }

  let before: { entries: Entry[]; wish: string } | null = null;

  /** Whatever has come, gone or moved, the same rows stay in view. */
  function keepPlace(wish: string): void {
    const isNewWish = wish !== before?.wish;
    const selectedWas = before?.entries.findIndex(({ key }) => key === view.selectedId) ?? -1;
    if (selectedWas >= 0 && !runs.byId.has(view.selectedId ?? '')) {
      const around = [
        ...(before?.entries.slice(selectedWas) ?? []),
        ...(before?.entries.slice(0, selectedWas).reverse() ?? []),
      ];
      view.selectedId = around.find(({ key }) => runs.byId.has(key))?.key ?? null;
    }
    const anchorAt = isFiltered() ? -1 : listing.indexOf(list.anchor?.key);
    if (anchorAt >= 0) scrollTo(anchorAt * ROW_HEIGHT + (list.anchor?.offset ?? 0));
    else scrollTo(isNewWish ? 0 : body.scrollTop);
    if (isNewWish && selectedIndex >= 0 && isFiltered()) reveal(selectedIndex);
    before = { entries, wish };
  }

  $effect(() => {
    const [wish] = [JSON.stringify([filters, list.sort]), entries];
    untrack(() => keepPlace(wish));
  });

  $effect(() => {
    if (listing.indexOf(list.awaitedId) < 0) return;
    [view.selectedId, list.awaitedId] = [list.awaitedId, null];
    listing.release();
    void tick().then(() => reveal(selectedIndex));
  });

  $effect(
    () =>
      void request(
        'focus',
        inView.filter(isRun).map(({ key }) => key),
      ),
  );

  /** The range that Shift is drawing: where it began, where it ends, and what was ticked before. */
  let range: { fromId: string; toId: string; before: string[] } | null = null;

  function tickUpTo(index: number, isRange: boolean): void {
    const id = entries[index]?.key ?? '';
    if (isRange) {
      const goesOn = range?.toId === view.selectedId && ticked.has(range.toId);
      const { fromId, before } = (goesOn && range) || {
        fromId: view.selectedId ?? id,
        before: [...ticked],
      };
      const from = listing.indexOf(fromId) < 0 ? index : listing.indexOf(fromId);
      const within = entries.slice(Math.min(from, index), Math.max(from, index) + 1).filter(isRun);
      list.tickedIds = [...new Set([...before, ...within.map(({ key }) => key)])];
      range = { fromId, toId: id, before };
    } else {
      list.tickedIds = ticked.has(id) ? [...ticked].filter((one) => one !== id) : [...ticked, id];
      range = null;
    }
    view.selectedId = id;
    grid.focus();
  }

  function tickAll(): void {
    list.tickedIds = allTicked ? [] : [...ticked.union(new Set(listing.rowIds))];
  }

  function deleteTicked(ids: string[]): void {
    const listed = new Set(entries.map(({ key }) => key));
    void deleteRuns(
      ids,
      ids.filter((id) => !listed.has(id)),
    );
  }

  function unfold(id: string, shows: boolean): void {
    list.unfoldedIds = [...list.unfoldedIds.filter((one) => one !== id), ...(shows ? [id] : [])];
    grid.focus();
  }

  function move(by: number, extend: boolean): void {
    const [from, step] = [selectedIndex, by > 0 ? (1 as const) : (-1 as const)];
    const target = from < 0 && Math.abs(by) === 1 ? first : from + by;
    const at = listing.runNear(target, from < 0 ? 1 : step);
    if (extend && at >= 0) tickUpTo(at, true);
    select(at);
  }

  function actionFor({ key, shiftKey, target }: KeyboardEvent): (() => unknown) | undefined {
    const entry = entries[selectedIndex];
    const page = Math.floor(height / ROW_HEIGHT);
    const by = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    }[key];
    if (by !== undefined) return () => move(by, shiftKey);
    if (key.toLowerCase() === 'o') return () => act('open');
    if (key === 'Escape') return isFiltered() ? clearFilters : () => (list.tickedIds = []);
    if (key === '=' && ticked.size > 1 && ticked.size <= MOST_COMPARED)
      return () => compare([...ticked]);
    if (key === 'Delete' && ticked.size > 0) return () => deleteTicked([...ticked]);
    if (!isRun(entry)) return undefined;
    const id = entry.key;
    const isOnAControl = target instanceof HTMLButtonElement || target instanceof HTMLInputElement;
    if (key === 'Enter' && !isOnAControl) return () => openRun(id);
    if (key === ' ' && !isOnAControl) return () => tickUpTo(selectedIndex, false);
    if (key === 'ArrowRight' && entry.inside > 0) return () => unfold(id, true);
    if (key === 'ArrowLeft' && list.unfoldedIds.includes(id)) return () => unfold(id, false);
    if (key === 'ArrowLeft' && entry.depth > 0)
      return () =>
        select(
          entries.findLastIndex(
            (one, at) => at < selectedIndex && isRun(one) && one.depth < entry.depth,
          ),
        );
    if (key.toLowerCase() === 'c') return () => askToCancel(id);
    return key === 'Delete' ? () => deleteRuns([id]) : undefined;
  }

  function onkeydown(event: KeyboardEvent): void {
    const isSelectAll = event.key === 'a' && (event.ctrlKey || event.metaKey) && !isTyping(event);
    const action = isSelectAll ? tickAll : isShortcut(event) && actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }
</script>

<svelte:window {onkeydown} />

<section class="card" aria-label="Runs">
  <RunTools
    {...props}
    count={listing.rowIds.length}
    waiting={listing.waiting}
    ticked={[...ticked]}
    ondelete={deleteTicked}
  />
  <RunFilter onleave={() => select(Math.max(0, selectedIndex))} />
  <div class="frame">
    <div
      bind:this={grid}
      class="grid"
      role="treegrid"
      tabindex="0"
      data-takes-focus
      aria-label="Runs"
      aria-multiselectable="true"
      aria-rowcount={entries.length + 1}
      aria-activedescendant={inView.some(({ key }) => key === view.selectedId)
        ? `row-${selectedIndex}`
        : undefined}
    >
      <RunHeading {allTicked} ontickall={tickAll} />
      <div
        bind:this={body}
        bind:clientHeight={height}
        class="body"
        role="rowgroup"
        tabindex="-1"
        onscroll={({ currentTarget }) => currentTarget.isConnected && noteAnchor()}
        onpointermove={() => listing.hold()}
        onpointerleave={() => listing.release()}
      >
        <div
          style:height="{entries.length * ROW_HEIGHT}px"
          style:padding-top="{Math.min(first, entries.length) * ROW_HEIGHT}px"
          style:--row-height="{ROW_HEIGHT}px"
        >
          {#each inView as entry, offset (entry.key)}
            {const run = $derived(runs.byId.get(entry.key))}
            {#if !isRun(entry)}
              <div
                class="group"
                role="row"
                data-group={entry.title}
                aria-rowindex={first + offset + 2}
              >
                <span role="rowheader">
                  {entry.title} <span class="soft digits">{formatCount(entry.count)}</span>
                </span>
              </div>
            {:else if run}
              <RunRow
                {run}
                {entry}
                index={first + offset}
                parted={parts.get(run.name)}
                isTicked={ticked.has(run.id)}
                isUnfolded={list.unfoldedIds.includes(run.id)}
                ontick={(isRange) => tickUpTo(first + offset, isRange)}
                onfold={() => unfold(run.id, !list.unfoldedIds.includes(run.id))}
              />
            {/if}
          {/each}
        </div>
      </div>
    </div>
    {#if entries.length === 0 && runs.dir !== null}<NoRuns dir={runs.dir} />{/if}
  </div>
</section>

<style>
  section {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 270px;
    overflow: hidden;
    container-type: inline-size;
  }
  .frame,
  .grid {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
    outline: none;
  }
  .grid:focus-visible {
    --selection-ring: var(--accent);
  }
  .body {
    flex: 1 1 0;
    overflow-y: auto;
    outline: none;
    overflow-anchor: none;
    scrollbar-gutter: stable;
  }
  .group {
    display: flex;
    align-items: end;
    height: var(--row-height);
    padding: 0 14px 6px;
    border-bottom: 1px solid var(--line);
    font-size: 12.5px;
    font-weight: 600;
  }
  .group .soft {
    margin-left: 4px;
    font-weight: 400;
  }
</style>
