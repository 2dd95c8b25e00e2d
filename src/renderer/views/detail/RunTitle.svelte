<script lang="ts">
  import ArrowLeft from '@lucide/svelte/icons/arrow-left';
  import Report from '@lucide/svelte/icons/file-chart-line';
  import Again from '@lucide/svelte/icons/rotate-cw';
  import Trash from '@lucide/svelte/icons/trash-2';
  import { isOnHost } from '../../../core/listing/actions.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import ExportButtons from '../../components/ExportButtons.svelte';
  import StateLabel from '../../components/StateLabel.svelte';
  import StopButton from '../../components/StopButton.svelte';
  import { act } from '../../lib/actions.ts';
  import { attempt } from '../../lib/alert.svelte.ts';
  import { can, isReport, request } from '../../lib/backend.ts';
  import { command } from '../../lib/forms.ts';
  import { deleteRuns, isDeletable } from '../../lib/run-actions.ts';
  import { runs } from '../../lib/runs.svelte.ts';
  import { goBack, openRun } from '../../lib/view.ts';
  import AskButton from './why/AskButton.svelte';
  import type { Asking } from './why/asking.svelte.ts';

  const { run, asking }: { run: Snapshot; asking: Asking } = $props();

  // A name is cut short, where a command's line is whole.
  const title = $derived(run.name.length >= 200 && run.command?.line ? run.command.line : run.name);
  const parent = $derived(runs.byId.get(run.foldedInto ?? run.parent ?? ''));

  let isReporting = $state(false);

  async function saveReport(): Promise<void> {
    if (isReporting) return;
    isReporting = true;
    await attempt(request('saveReport', run.id));
    isReporting = false;
  }

  // Through the dialog: a log is anyone's file, and its command is read before it is run.
  function runAgain(): void {
    Object.assign(command, { line: run.command?.line, folder: run.command?.folder });
    act('command');
  }
</script>

<div class="title">
  {#if !isReport || parent}
    <button class="quiet back" aria-label="Back to the runs" onclick={goBack}>
      <ArrowLeft size={17} />
    </button>
  {/if}
  <div class="words">
    <div class="name">
      <h1 class={{ long: title.length > 60 }}>{title}</h1>
      <StateLabel state={run.state} isCopy={run.isCopy} />
    </div>
    {#if parent || run.command}
      <p class="soft">
        in
        {#if parent}
          <button class="link" onclick={() => openRun(parent.id)}>{parent.name}</button>
        {:else}
          <code>{run.command?.folder}</code>
        {/if}
      </p>
    {/if}
  </div>
  <div class="actions">
    {#if can('exec') && run.command?.line && !isOnHost(run, runs.hosts)}
      <button class="quiet small" onclick={runAgain}><Again size={14} />Run again…</button>
    {/if}
    {#if can('saveReport')}
      <button
        class="quiet small"
        aria-label="Save a report"
        aria-disabled={isReporting}
        onclick={saveReport}
      >
        <Report size={14} />Report
      </button>
    {/if}
    <ExportButtons ids={[run.id]} />
    {#if isDeletable(run)}
      <button class="quiet small" onclick={() => deleteRuns([run.id])}>
        <Trash size={14} />Delete
      </button>
    {/if}
    <AskButton {asking} isStalled={!!run.stall} />
    <StopButton {run} />
  </div>
</div>

<style>
  .title {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: start;
    gap: 4px 6px;
  }
  .back {
    margin-left: -8px;
  }
  .words {
    flex: 1 1 0;
    min-width: 220px;
    overflow-wrap: anywhere;
  }
  .name {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0 12px;
    min-height: var(--control-height);
  }
  .long {
    padding-top: 5px;
    font-size: 14px;
  }
  .actions {
    display: flex;
    align-items: center;
    gap: 4px;
    min-height: var(--control-height);
    margin-left: auto;
  }
  .actions {
    flex-wrap: wrap;
    justify-content: end;
  }
</style>
