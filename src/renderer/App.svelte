<script lang="ts">
  import CircleHelp from '@lucide/svelte/icons/circle-question-mark';
  import { tick } from 'svelte';
  import { formatMoment } from '../core/words/format.ts';
  import Banner from './components/Banner.svelte';
  import KeyHelp from './components/KeyHelp.svelte';
  import Logo from './components/Logo.svelte';
  import { act, onAction } from './lib/actions.ts';
  import { alert, attempt } from './lib/alert.svelte.ts';
  import { can, isReport, on, reportedAt, request } from './lib/backend.ts';
  import { focusPage } from './lib/focus.ts';
  import { ignoreSecondClick, isShortcut } from './lib/keys.ts';
  import { machine } from './lib/machine.svelte.ts';
  import { runs } from './lib/runs.svelte.ts';
  import { settings } from './lib/settings.svelte.ts';
  import { openRun, PAGES, view } from './lib/view.ts';
  import CompareView from './views/compare/CompareView.svelte';
  import RunDetail from './views/detail/RunDetail.svelte';
  import DoctorView from './views/doctor/DoctorView.svelte';
  import LabView from './views/lab/LabView.svelte';
  import CommandDialog from './views/runs/CommandDialog.svelte';
  import RunsView from './views/runs/RunsView.svelte';
  import HostDialog from './views/settings/HostDialog.svelte';
  import SettingsView from './views/settings/SettingsView.svelte';

  // A report has no list: going back leads to the run that it is about.
  const homeId = $derived(isReport ? runs.families.get('')?.at(-1)?.id : undefined);
  const openedRun = $derived(runs.byId.get(view.openId ?? '') ?? runs.byId.get(homeId ?? ''));

  const isComparing = $derived(view.comparedIds.filter((id) => runs.byId.has(id)).length > 1);
  const shown = $derived(view.page === 'Runs' ? (openedRun?.id ?? isComparing) : view.page);
  let main: HTMLElement;
  let linkProblem = $state<string | null>(null);

  $effect(() => {
    void shown;
    main.scrollTop = 0;
    alert.message = null;
    void tick().then(focusPage);
  });

  function goTo(page: (typeof PAGES)[number]): void {
    if (view.page === page) [view.openId, view.comparedIds] = [null, []];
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
  on('link', (problem) => (linkProblem = problem));
  if (can('openLog')) onAction('open', () => void openLog());
  for (const page of PAGES) onAction(page, () => goTo(page));
  if (can('settings')) void settings.load();
  // The probe starts a process, which would compete with the first paint.
  void attempt(runs.attach()).then(() => (can('machine') ? machine.probe() : undefined));
</script>

<svelte:window
  {onkeydown}
  onclickcapture={ignoreSecondClick}
  onmousedowncapture={ignoreSecondClick}
/>

<header>
  <Logo />
  {#if PAGES.length > 1}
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
  {/if}
  {#if reportedAt}
    <p class="caption clip">Report of {formatMoment(new Date(reportedAt).toISOString())}</p>
  {:else}
    <button class="quiet small" aria-label="Keyboard help" onclick={() => act('keys')}>
      <CircleHelp size={16} />
    </button>
  {/if}
</header>

{#if linkProblem}
  <aside aria-label="Connection" aria-live="polite">
    <Banner tone="stalled">{linkProblem}</Banner>
  </aside>
{/if}
{#if alert.message}
  <aside aria-label="Message" aria-live="polite">
    <Banner tone={alert.failed ? 'failed' : 'note'} ondismiss={() => (alert.message = null)}>
      {alert.message}
    </Banner>
  </aside>
{/if}

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
<main bind:this={main} tabindex="0">
  {#if settings.state?.problem}<Banner tone="stalled">{settings.state.problem}</Banner>{/if}
  {#if view.page === 'Lab'}
    <LabView />
  {:else if view.page === 'Doctor'}
    <DoctorView />
  {:else if view.page === 'Settings'}
    <SettingsView />
  {:else if openedRun}
    <!-- Unlike #key, this leaves a closed detail its last run, for requests still under way. -->
    {#each [openedRun] as run (run.id)}<RunDetail {run} />{/each}
  {:else if isComparing}
    <CompareView />
  {:else if !isReport}
    <RunsView />
  {/if}
</main>

{#if !isReport}<KeyHelp />{/if}
{#if can('exec')}<CommandDialog />{/if}
{#if can('changePlace')}<HostDialog />{/if}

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
  header p {
    padding: 0 8px;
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
    outline: none;
  }
  aside {
    padding: 12px var(--gutter) 0;
  }
  @media (height < 600px) {
    main {
      gap: 10px;
      padding-block: 10px;
    }
  }
</style>
