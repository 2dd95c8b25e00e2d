<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Server from '@lucide/svelte/icons/server';
  import Terminal from '@lucide/svelte/icons/square-terminal';
  import { tick } from 'svelte';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { formatDevice } from '../../../core/words/format.ts';
  import { remarksOn } from '../../../core/words/remarks.ts';
  import { act } from '../../lib/actions.ts';
  import { attempt } from '../../lib/alert.svelte.ts';
  import { request } from '../../lib/backend.ts';
  import { isShortcut } from '../../lib/keys.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { openRun, view } from '../../lib/view.ts';
  import NoRuns from './NoRuns.svelte';
  import RunFilter from './RunFilter.svelte';
  import RunRow from './RunRow.svelte';

  const ROW_HEIGHT = 40;
  const TOOLS = [
    ['command', Terminal, 'Run a command'],
    ['host', Server, 'Add a host'],
    ['open', FolderOpen, 'Open a log'],
  ] as const;

  let body: HTMLElement;
  let grid: HTMLElement;
  let scrollTop = $state(0);
  let height = $state(0);
  /** The order when the pointer came in. New runs wait at the end, so no row moves under it. */
  let held = $state.raw<string[] | null>(null);

  const words = $derived(view.filter.toLowerCase().split(/\s+/).filter(Boolean));
  const matching = $derived(
    words.length === 0 ? runs.rowIds : runs.rowIds.filter((id) => matches(runs.byId.get(id))),
  );
  const waiting = $derived(held ? difference(matching, held) : []);
  const ids = $derived(
    held ? [...difference(held, difference(held, matching)), ...waiting] : matching,
  );
  // Only the rows in view exist, so ten thousand runs cost what twenty do.
  const first = $derived(Math.floor(scrollTop / ROW_HEIGHT));
  const inView = $derived(ids.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 1));
  const selectedIndex = $derived(ids.indexOf(view.selectedId ?? ''));

  function difference(all: string[], others: string[]): string[] {
    return [...new Set(all).difference(new Set(others))];
  }

  function matches(run: Snapshot | undefined): boolean {
    if (!run) return false;
    const text = [run.name, run.state, formatDevice(run), run.host, run.id, ...remarksOn(run)]
      .join(' ')
      .toLowerCase();
    return words.every((word) => text.includes(word));
  }

  function scrollTo(index: number): void {
    const top = index * ROW_HEIGHT;
    body.scrollTop = Math.min(top, Math.max(body.scrollTop, top + ROW_HEIGHT - body.clientHeight));
  }

  function select(index: number): void {
    const bounded = Math.max(0, Math.min(ids.length - 1, index));
    view.selectedId = ids[bounded] ?? null;
    scrollTo(bounded);
    grid.focus();
  }

  function onkeydown(event: KeyboardEvent): void {
    if (!isShortcut(event)) return;
    const id = ids[selectedIndex];
    const page = Math.floor(height / ROW_HEIGHT);
    const moves: Record<string, number> = {
      ArrowDown: selectedIndex + 1,
      ArrowUp: selectedIndex - 1,
      PageDown: selectedIndex + page,
      PageUp: selectedIndex - page,
      Home: 0,
      End: Infinity,
    };
    const move = moves[event.key];
    if (move !== undefined) select(move);
    else if (id && event.key === 'Enter' && !(event.target instanceof HTMLButtonElement))
      openRun(id);
    else if (id && event.key.toLowerCase() === 'c') void attempt(request('cancel', id));
    else if (id && event.key === 'Delete') void attempt(request('deleteRun', id));
    else if (event.key.toLowerCase() === 'o') act('open');
    else return;
    event.preventDefault();
  }

  $effect(() => void request('focus', inView));

  // Back from a run's detail, the list is where it was.
  void tick().then(() => selectedIndex >= 0 && select(selectedIndex));
</script>

<svelte:window {onkeydown} />

<section class="card" aria-label="Runs">
  <div class="tools">
    <h2>Runs <span class="soft digits">{ids.length.toLocaleString('en-US')}</span></h2>
    {#if waiting.length > 0}<span class="waiting">{waiting.length} new, at the end</span>{/if}
    {#each TOOLS as [action, Icon, label] (action)}
      <button class="quiet small" onclick={() => act(action)}><Icon size={14} />{label}</button>
    {/each}
    <RunFilter onleave={() => select(0)} />
  </div>
  <div
    bind:this={grid}
    class="grid"
    role="grid"
    tabindex="0"
    aria-label="Runs"
    aria-rowcount={ids.length + 1}
    aria-activedescendant={inView.includes(ids[selectedIndex] ?? '')
      ? `row-${selectedIndex}`
      : undefined}
  >
    <RunRow heading />
    <div
      bind:this={body}
      bind:clientHeight={height}
      class="body"
      role="rowgroup"
      tabindex="-1"
      onscroll={() => (scrollTop = body.scrollTop)}
      onpointermove={() => (held ??= ids.length > 0 ? ids : null)}
      onpointerleave={() => (held = null)}
    >
      <div
        style:height="{ids.length * ROW_HEIGHT}px"
        style:padding-top="{Math.min(first, ids.length) * ROW_HEIGHT}px"
        style:--row-height="{ROW_HEIGHT}px"
      >
        {#each inView as id, offset (id)}
          <RunRow run={runs.byId.get(id)} index={first + offset} />
        {/each}
      </div>
    </div>
  </div>
  {#if ids.length === 0 && runs.dir !== null}<NoRuns dir={runs.dir} />{/if}
</section>

<style>
  section {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 190px;
    overflow: hidden;
    container-type: inline-size;
  }
  .tools {
    display: flex;
    align-items: center;
    gap: 4px;
    white-space: nowrap;
    padding: 8px 10px 4px 14px;
  }
  h2 {
    margin-right: auto;
  }
  h2 span {
    margin-left: 4px;
    font-weight: 400;
  }
  .waiting {
    color: var(--accent);
    font-size: 12.5px;
  }
  .grid {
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
    flex: 1;
    overflow-y: auto;
    outline: none;
    overflow-anchor: none;
    scrollbar-gutter: stable;
  }
</style>
