<script lang="ts">
  import CircleHelp from '@lucide/svelte/icons/circle-question-mark';
  import Banner from './components/Banner.svelte';
  import KeyHelp from './components/KeyHelp.svelte';
  import Logo from './components/Logo.svelte';
  import { act, onAction } from './lib/actions.ts';
  import { alert, attempt } from './lib/alert.svelte.ts';
  import { on, request } from './lib/backend.ts';
  import { isShortcut } from './lib/keys.ts';
  import { machine } from './lib/machine.svelte.ts';
  import { runs } from './lib/runs.svelte.ts';
  import { settings } from './lib/settings.svelte.ts';
  import { openRun, PAGES, view } from './lib/view.ts';
  import RunDetail from './views/detail/RunDetail.svelte';
  import DoctorView from './views/doctor/DoctorView.svelte';
  import LabView from './views/lab/LabView.svelte';
  import CommandDialog from './views/runs/CommandDialog.svelte';
  import RunsView from './views/runs/RunsView.svelte';
  import HostDialog from './views/settings/HostDialog.svelte';
  import SettingsView from './views/settings/SettingsView.svelte';

  const openedRun = $derived(view.openId === null ? undefined : runs.byId.get(view.openId));

  function goTo(page: (typeof PAGES)[number]): void {
    if (view.page === page) view.openId = null;
    view.page = page;
    alert.message = null;
  }

  function onkeydown(event: KeyboardEvent): void {
    const page = PAGES[Number(event.key) - 1];
    if (!isShortcut(event)) return;
    if (page) goTo(page);
    if (event.key === '?') act('keys');
    if (event.key.toLowerCase() !== 'x') return;
    event.preventDefault();
    act('command');
  }

  async function openLog(): Promise<void> {
    const id = await attempt(request('openLog', null));
    if (id) openRun(id);
  }

  on('reveal', openRun);
  on('menu', act);
  onAction('open', () => void openLog());
  for (const page of PAGES) onAction(page, () => goTo(page));
  void settings.load();
  // The probe starts a process, which would compete with the first paint.
  void attempt(runs.attach()).then(() => machine.probe());
</script>

<svelte:window {onkeydown} />

<header>
  <Logo />
  <nav aria-label="Pages">
    {#each PAGES as page (page)}
      <button
        class="quiet small"
        aria-current={view.page === page ? 'page' : null}
        onclick={() => goTo(page)}
      >
        {page}
      </button>
    {/each}
  </nav>
  <button class="quiet small" aria-label="Keyboard help" onclick={() => act('keys')}>
    <CircleHelp size={16} />
  </button>
</header>

<main>
  {#if alert.message}
    <Banner tone="failed" ondismiss={() => (alert.message = null)}>{alert.message}</Banner>
  {/if}
  {#if settings.state?.problem}<Banner tone="stalled">{settings.state.problem}</Banner>{/if}
  {#if view.page === 'Lab'}
    <LabView />
  {:else if view.page === 'Doctor'}
    <DoctorView />
  {:else if view.page === 'Settings'}
    <SettingsView />
  {:else if openedRun}
    {#key openedRun.id}<RunDetail run={openedRun} />{/key}
  {:else}
    <RunsView />
  {/if}
</main>

<KeyHelp />
<CommandDialog />
<HostDialog />

<style>
  header {
    display: flex;
    flex: none;
    align-items: center;
    justify-content: space-between;
    height: 46px;
    padding: 0 calc(var(--gutter) - 8px) 0 var(--gutter);
    border-bottom: 1px solid var(--line);
    background: var(--surface);
  }
  nav {
    display: flex;
    gap: 2px;
    margin: 0 auto 0 24px;
  }
  nav button.small {
    font-size: inherit;
  }
  nav button[aria-current] {
    background: var(--hover);
    color: var(--text);
  }
  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    gap: 14px;
    min-height: 0;
    padding: 16px var(--gutter) var(--gutter);
    overflow-y: auto;
  }
</style>
