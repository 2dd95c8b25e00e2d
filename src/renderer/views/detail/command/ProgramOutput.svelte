<script lang="ts">
  import Down from '@lucide/svelte/icons/chevron-down';
  import Up from '@lucide/svelte/icons/chevron-up';
  import Download from '@lucide/svelte/icons/download';
  import { tick, untrack } from 'svelte';
  import type { Snapshot } from '../../../../core/snapshot/snapshot.ts';
  import { isLive } from '../../../../core/verdict/state.ts';
  import Panel from '../../../components/Panel.svelte';
  import { attempt } from '../../../lib/alert.svelte.ts';
  import { can, request } from '../../../lib/backend.ts';
  import { focusPage } from '../../../lib/focus.ts';
  import { isShortcut, takesText } from '../../../lib/keys.ts';
  import { FONT_SIZE } from './output-size.ts';
  import type { OutputTerminal } from './output-terminal.ts';

  const { run }: { run: Snapshot } = $props();
  const [LIVE_MS, ENDED_MS] = [can('type') ? 100 : 500, 2000];
  /** Of a longer output, the end is shown. */
  const MOST_BYTES = 64 << 20;
  const EDITING_KEYS: Record<string, string> = { Enter: '\r', Backspace: '\x7f' };

  const id = $derived(run.id);
  const columns = $derived(run.command?.columns ?? 0);
  const takesKeys = $derived(can('type') && isLive(run.state) && columns > 0 && run.place === null);
  let holder = $state<HTMLElement>();
  let search = $state<HTMLInputElement>();
  let terminal = $state.raw<OutputTerminal | null>(null);
  let hasOutput = $state(false);
  let isCaughtUp = $state(false);
  let isCut = $state(false);
  let lines = $state(0);
  let sought = $state('');
  let matches = $state.raw({ resultIndex: -1, resultCount: 0 });
  let isGone = false;
  let sending: Promise<unknown> = Promise.resolve();

  async function openTerminal(): Promise<OutputTerminal | null> {
    hasOutput = true;
    const [module] = await Promise.all([import('./output-terminal.ts'), tick()]);
    if (isGone || !holder) return null;
    terminal = new module.OutputTerminal(holder, columns);
    terminal.onMatches((found) => (matches = found));
    return terminal;
  }

  /** Returns whether there is more. */
  async function readOn(): Promise<boolean> {
    const piece = await request('output', { id, from: terminal?.offset ?? 0 }).catch(() => null);
    // A run that is queued has not said yet how wide its terminal is.
    if (isGone || !piece || run.state === 'queued' || !(piece.size || takesKeys)) return false;
    const shown = terminal ?? (await openTerminal());
    if (!shown || isGone) return false;
    if (piece.size - piece.from > MOST_BYTES)
      [shown.offset, isCut] = [piece.size - MOST_BYTES / 2, true];
    else await shown.take(piece);
    isCut ||= shown.hasDroppedLines;
    lines = Math.max(lines, shown.lines);
    return !isGone && shown.offset < piece.size;
  }

  async function follow(): Promise<void> {
    // Once the detail has closed, `run` is gone too, so each wait is followed by a look at `isGone`.
    for (let sinceLive = 0; !isGone;) {
      while (await readOn());
      if (isGone) return;
      isCaughtUp = !!terminal;
      // What a program printed last may reach the file just after its run has ended.
      sinceLive = isLive(run.state) ? 0 : sinceLive + 1;
      const wait = sinceLive <= 5 && run.place === null ? LIVE_MS : ENDED_MS;
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }

  $effect(() => {
    void untrack(follow);
    return () => {
      isGone = true;
      terminal?.dispose();
    };
  });

  /** Each request waits for the one before it, or quick keys could change places. */
  function send(keys: string): void {
    const to = id;
    sending = sending.then(() => attempt(request('type', { id: to, keys })));
  }

  // Not before: old output may hold questions to a terminal, whose answers would be typed in now.
  $effect(() => terminal?.sendKeysTo(takesKeys && isCaughtUp ? send : null));

  $effect(() => {
    if (takesKeys && isCaughtUp && !takesText(document.activeElement)) terminal?.focus();
  });

  /** While the terminal loads, what is typed is already for the program, and is no shortcut. */
  function onkeydowncapture(event: KeyboardEvent): void {
    const keys = event.key.length === 1 ? event.key : EDITING_KEYS[event.key];
    if (!takesKeys || !keys) return;
    if (holder?.contains(event.target as Node)) holder.scrollIntoView({ block: 'nearest' });
    if (isCaughtUp || !isShortcut(event)) return;
    event.preventDefault();
    send(keys);
  }

  function onkeydown(event: KeyboardEvent): void {
    const isInside = event.target === search || !!holder?.contains(event.target as Node);
    const isFind = event.key === 'f' && (event.ctrlKey || event.metaKey);
    if (search && (isFind || (event.key === '/' && isShortcut(event)))) {
      search.focus();
      search.select();
    } else if (event.key === 'Enter' && event.target === search) {
      terminal?.find(sought, event.shiftKey ? 'previous' : 'next');
    } else if (event.key === 'Escape' && isInside) focusPage();
    else return;
    event.preventDefault();
  }
</script>

<svelte:window {onkeydown} {onkeydowncapture} />

{#if hasOutput}
  <Panel title="Output">
    {#snippet tools()}
      {#if (run.stall ?? run.quiet)?.doing === 'input'}<b class="asks">Waiting for input</b>{/if}
      <span class="caption digits" role="status">
        {#if sought && matches.resultCount === 0}
          Not found
        {:else if sought}
          {matches.resultIndex < 0
            ? `Over ${matches.resultCount}`
            : `${matches.resultIndex + 1} of ${matches.resultCount}`}
        {/if}
      </span>
      <div class="search" data-repeats>
        <input
          bind:this={search}
          bind:value={sought}
          class="small"
          type="search"
          aria-label="Search the output"
          placeholder={takesKeys ? 'Search  Ctrl+F' : 'Search  /'}
          oninput={({ currentTarget }) => terminal?.find(currentTarget.value, 'as typed')}
        />
        <button
          class="quiet small"
          aria-label="Previous match"
          onclick={() => terminal?.find(sought, 'previous')}
        >
          <Up size={14} />
        </button>
        <button
          class="quiet small"
          aria-label="Next match"
          onclick={() => terminal?.find(sought, 'next')}
        >
          <Down size={14} />
        </button>
      </div>
      {#if can('saveOutput')}<button
          class="quiet small"
          aria-label="Save the output"
          onclick={() => attempt(request('saveOutput', id))}
        >
          <Download size={14} />Save
        </button>{/if}
    {/snippet}
    <div class="screen">
      <!-- A program that can be typed to may draw on its whole screen. -->
      <div
        class="holder"
        style:max-height={takesKeys || !lines ? null : `${(lines + 2) * 1.5 * FONT_SIZE}px`}
        bind:this={holder}
        bind:contentRect={null, () => terminal?.fit()}
      ></div>
    </div>
    {#if isCut}<p class="caption">It is too long to show whole. Save has all of it.</p>{/if}
  </Panel>
{/if}

<style>
  .asks {
    color: var(--accent);
    font-weight: 550;
  }
  .search {
    display: flex;
  }
  .search button {
    padding: 0 5px;
  }
  input {
    width: 160px;
    margin-right: 4px;
  }
  .screen {
    padding: 8px 0 8px 10px;
    border-radius: 6px;
    background: #0f1115;
    overflow: auto hidden;
  }
  .screen:focus-within {
    outline: 2px solid var(--accent);
    outline-offset: 1px;
  }
  .holder {
    height: var(--output-height, max(200px, 40vh));
  }
  .holder :global(.xterm-viewport) {
    background: none;
    overflow: hidden;
  }
</style>
