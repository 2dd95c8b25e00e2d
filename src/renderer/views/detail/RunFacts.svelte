<script lang="ts">
  import { untrack } from 'svelte';
  import { lastTimeOf } from '../../../core/snapshot/last-time.ts';
  import type { Snapshot } from '../../../core/snapshot/snapshot.ts';
  import { formatComparison } from '../../../core/words/comparison.ts';
  import { formatDevice, formatDuration, formatMoment } from '../../../core/words/format.ts';
  import { formatJobId } from '../../../core/words/jobs.ts';
  import FactList from '../../components/FactList.svelte';
  import Panel from '../../components/Panel.svelte';
  import { runs } from '../../lib/runs.svelte.ts';

  const { run }: { run: Snapshot } = $props();
  const startedAt = $derived(run.startedAt);
  const started = $derived(formatMoment(startedAt));
  const lastId = $derived.by(() => {
    void runs.ids;
    return untrack(() => lastTimeOf(run, runs.byId.values())?.id);
  });
  const last = $derived(runs.byId.get(lastId ?? ''));
  const optional = $derived<[string, string | null | undefined][]>([
    ['Command', run.command?.line !== run.name ? run.command?.line : null],
    ['Last time', last && `On ${formatDevice(last)}, ${formatComparison(run, last)}`],
    ['Slurm job', run.job && [formatJobId(run.job), run.job.state].filter(Boolean).join(', ')],
    [
      'Time limit',
      run.job?.secondsLeft == null ? null : `in ${formatDuration(run.job.secondsLeft)}`,
    ],
    ['Rank', run.rank && `${run.rank.index} of ${run.rank.count}`],
    ['Watched in', run.place],
  ]);
</script>

<Panel title="About this run">
  <FactList
    facts={[
      ...optional.filter((fact): fact is [string, string] => !!fact[1]),
      ['Device', formatDevice(run)],
      ['Started', started],
      ['Host', run.host],
      ['Process', run.pid],
      ['Id', run.id],
    ]}
  />
</Panel>
