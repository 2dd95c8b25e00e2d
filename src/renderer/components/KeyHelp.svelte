<script lang="ts">
  import type { RequestName } from '../../core/contracts/app-contract.ts';
  import { onAction } from '../lib/actions.ts';
  import { can } from '../lib/backend.ts';
  import Dialog from './Dialog.svelte';

  const KEYS: [key: string, action: string, needs?: RequestName][] = [
    ['↑ ↓', 'Choose a run'],
    ['Enter', 'Open it'],
    ['→ ←', 'Show or hide the runs inside it'],
    ['Space', 'Select it, to act on several at once'],
    ['=', 'Compare the selected runs'],
    ['C', 'Cancel it, after a question'],
    ['Delete', 'Delete it, or the selected runs', 'deleteRuns'],
    ['+ − ← →', 'Zoom and move its charts'],
    ['O', 'Open a log from elsewhere', 'openLog'],
    ['Esc', 'Leave a terminal, go back, or clear the filters or the selection'],
    ['/', 'Filter the runs, or search a command’s output'],
    ['N', 'Try a demo', 'launch'],
    ['X', 'Run a command', 'exec'],
    ['1 2 3 4', 'Runs, Lab, Doctor, Settings', 'settings'],
    ['?', 'Show this help'],
  ];

  let dialog: Dialog;

  onAction('keys', () => dialog.open());
</script>

<Dialog bind:this={dialog} title="Keyboard" width={440}>
  <dl>
    {#each KEYS.filter(([, , needs]) => !needs || can(needs)) as [key, action] (key)}
      <dt><kbd>{key}</kbd></dt>
      <dd>{action}</dd>
    {/each}
  </dl>
  <button onclick={() => dialog.close()}>Close</button>
</Dialog>

<style>
  dl {
    display: grid;
    grid-template-columns: 76px 1fr;
    gap: 8px;
    margin-bottom: 18px;
  }
  kbd {
    padding: 2px 6px;
    border: 1px solid var(--line-strong);
    border-radius: 4px;
    font: inherit;
    font-size: 12px;
  }
</style>
