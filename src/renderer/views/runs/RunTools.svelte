<script lang="ts">
  import Compare from '@lucide/svelte/icons/chart-line';
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Play from '@lucide/svelte/icons/play';
  import Server from '@lucide/svelte/icons/server';
  import Terminal from '@lucide/svelte/icons/square-terminal';
  import Trash from '@lucide/svelte/icons/trash-2';
  import X from '@lucide/svelte/icons/x';
  import { formatCount } from '../../../core/words/format.ts';
  import ExportButtons from '../../components/ExportButtons.svelte';
  import { act } from '../../lib/actions.ts';
  import { can } from '../../lib/backend.ts';
  import { handsFocusOn } from '../../lib/focus.ts';
  import { compare, isDeletable, MOST_COMPARED } from '../../lib/run-actions.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { list } from '../../lib/view.ts';

  interface Props {
    count: number;
    waiting: number;
    ticked: string[];
    ondelete: (ids: string[]) => void;
    showsLauncher: boolean;
    onlauncher: (shows: boolean) => void;
  }
  const { count, waiting, ticked, ondelete, showsLauncher, onlauncher }: Props = $props();
  const TOOLS = [
    ['command', Terminal, 'Run a command', 'exec'],
    ['host', Server, 'Add a host', 'changePlace'],
    ['open', FolderOpen, 'Open a log', 'openLog'],
  ] as const;

  const all = $derived(runs.families.get('')?.length ?? 0);
  const deletable = $derived(
    ticked.filter((id) => [runs.byId.get(id)].some((run) => run && isDeletable(run))),
  );
  const isComparable = $derived(ticked.length > 1 && ticked.length <= MOST_COMPARED);
</script>

{#if ticked.length > 0}
  <div class="tools" role="group" aria-label="Selected runs" {@attach handsFocusOn}>
    <h2 class="digits">{formatCount(ticked.length)} selected</h2>
    {#if isComparable}
      <button class="small" onclick={() => compare(ticked)}><Compare size={14} />Compare</button>
    {:else}
      <span class="caption clip">Select 2 to {MOST_COMPARED} to compare</span>
    {/if}
    <ExportButtons ids={ticked} />
    {#if deletable.length > 0}
      <button class="quiet small" onclick={() => ondelete(deletable)} {@attach handsFocusOn}>
        <Trash size={14} />Delete{deletable.length < ticked.length
          ? ` ${deletable.length} of them`
          : ''}
      </button>
    {/if}
    <button class="quiet small" aria-label="Select none" onclick={() => (list.tickedIds = [])}>
      <X size={14} />
    </button>
  </div>
{:else}
  <div class="tools">
    <h2>
      Runs <span class="soft digits">
        {formatCount(count)}{count < all - waiting ? ` of ${formatCount(all)}` : ''}
      </span>
    </h2>
    {#if waiting > 0}<span class="waiting clip">{waiting} new, at the end</span>{/if}
    {#each TOOLS.filter(([, , , needs]) => can(needs)) as [action, Icon, label] (action)}
      <button class="quiet small" aria-label={label} title={label} onclick={() => act(action)}>
        <Icon size={14} /><span class={action}>{label}</span>
      </button>
    {/each}
    {#if can('launch')}<button
        class="quiet small"
        data-repeats
        aria-expanded={showsLauncher}
        onclick={() => onlauncher(!showsLauncher)}
      >
        <Play size={14} />Demos
      </button>{/if}
  </div>
{/if}

<style>
  .tools {
    display: flex;
    align-items: center;
    gap: 4px;
    min-height: 38px;
    padding: 8px 10px 4px 14px;
    white-space: nowrap;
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
  button[aria-expanded='true'] {
    background: var(--hover);
  }
  @container (width < 640px) {
    .host,
    .open {
      display: none;
    }
  }
</style>
