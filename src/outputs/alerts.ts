/** Decides when someone who is not watching should hear of a run. */
import { countOf } from '../core/snapshot/progress.ts';
import type { Snapshot } from '../core/snapshot/snapshot.ts';
import { hasEnded, isLive } from '../core/verdict/state.ts';
import type { Stop } from '../core/verdict/stopping.ts';
import { formatDuration, formatError, formatProgress, formatStage } from '../core/words/format.ts';
import { formatOverrun, formatRanks } from '../core/words/jobs.ts';
import { formatLeak, LEAK_ADVICE } from '../core/words/memory.ts';
import { formatEvidence } from '../core/words/stopping.ts';
import { formatValues } from '../core/words/values.ts';
import type { Told } from './told.ts';

export interface Alert {
  event: 'stall' | 'recovery' | 'failure' | 'end' | 'overrun' | 'nan' | 'memory' | 'test';
  title: string;
  text: string;
  run: Snapshot | null;
  /** In a stall: whether and when --kill-on-stall will stop the run. */
  stop?: Stop | null;
}

/** A run that flaps is told of after this long, and then after twice as long each time. */
const FIRST_REST_SECONDS = 600;
/** It must move for this long to have recovered. */
const SETTLING_SECONDS = 20;

interface Story {
  isStallTold: boolean;
  /** An earlier start told of a stall. If the run is stalled now, that may be a later one. */
  isStallInherited: boolean;
  isLossTold: boolean;
  isOverrunTold: boolean;
  isNanTold: boolean;
  isLeakTold: boolean;
  stalledAt: number;
  restsUntil: number;
  restSeconds: number;
}

export class Alerts {
  readonly #stories = new Map<string, Story>();
  readonly #told: Told | null;

  /** `told` has what earlier starts have sent. */
  constructor(told: Told | null = null) {
    this.#told = told;
  }

  /** Otherwise a run that has ended before its first snapshot is no news. */
  expect(id: string): Story {
    const story = this.#stories.get(id) ?? {
      ...{ isStallTold: false, isLossTold: false, isOverrunTold: false, isNanTold: false },
      isLeakTold: false,
      ...{ isStallInherited: false, stalledAt: 0, restsUntil: 0, restSeconds: FIRST_REST_SECONDS },
    };
    this.#stories.set(id, story);
    return story;
  }

  forget(id: string): void {
    this.#stories.delete(id);
  }

  /** `now` is in seconds, by any steady clock. */
  take(run: Snapshot, now: number): Alert | null {
    const { id, state, stall, quiet, job } = run;
    const story = this.#stories.get(id) ?? (isLive(state) ? this.#begin(run, now) : null);
    if (!story || run.isCopy) return null;
    if (hasEnded(state)) {
      this.forget(id);
      return state === 'failed'
        ? alertOf('failure', run, 'failed')
        : alertOf('end', run, state === 'done' ? 'is done' : 'was cancelled');
    }
    if (state === 'lost' && !story.isLossTold) {
      story.isLossTold = true;
      return alertOf('failure', run, 'was lost', 'Its program is gone, and left no word of why.');
    }
    if (stall) story.stalledAt = now;
    if (state === 'stalled' && story.isStallInherited)
      [story.isStallTold, story.isStallInherited] = [!!this.#told?.hasPresentStall(run), false];
    if (state === 'stalled' && !story.isStallTold && now >= story.restsUntil) {
      [story.isStallTold, story.restsUntil] = [true, now + story.restSeconds];
      story.restSeconds *= 2;
      return stallAlertOf(run);
    }
    if (
      story.isStallTold &&
      state === 'running' &&
      !quiet &&
      now - story.stalledAt > SETTLING_SECONDS
    ) {
      [story.isStallTold, story.isStallInherited] = [false, false];
      return alertOf('recovery', run, 'is moving again');
    }
    if (run.brokenValues.length > 0 && !story.isNanTold) {
      story.isNanTold = true;
      return alertOf('nan', run, 'has a value that is no number', run.brokenValues.join(' '));
    }
    const leak = formatLeak(run.memory);
    if (leak && !story.isLeakTold) {
      story.isLeakTold = true;
      return alertOf('memory', run, 'will run out of GPU memory', `${leak}\n${LEAK_ADVICE}`);
    }
    if (job?.overrunSeconds && !story.isOverrunTold) {
      story.isOverrunTold = true;
      return alertOf('overrun', run, 'will run out of time', `It is ${formatOverrun(job)}.`);
    }
    return null;
  }

  #begin(run: Snapshot, now: number): Story {
    const wasTold = (event: Parameters<Told['has']>[1]): boolean => !!this.#told?.has(run, event);
    return Object.assign(this.expect(run.id), {
      ...{ isStallTold: wasTold('stall'), isStallInherited: wasTold('stall'), stalledAt: now },
      ...{ isNanTold: wasTold('nan'), isOverrunTold: wasTold('overrun') },
      isLeakTold: wasTold('memory'),
    });
  }
}

export const stallAlertOf = (run: Snapshot, detail = formatEvidence(run)): Alert =>
  alertOf('stall', run, 'has stalled', detail);

function alertOf(event: Alert['event'], run: Snapshot, news: string, detail?: string): Alert {
  const facts = [
    countOf(run).done !== null && formatProgress(run),
    formatStage(run),
    formatValues(run, 3),
    run.elapsedSeconds !== null && `${formatDuration(run.elapsedSeconds)} elapsed`,
    run.ranks && formatRanks(run.ranks),
    `run ${run.id}${run.host ? ` on ${run.host}` : ''}`,
  ];
  const lines = [
    detail,
    run.error && formatError(run.error),
    run.job?.reason,
    facts.filter(Boolean).join(', '),
  ];
  return { event, title: `${run.name} ${news}`, text: lines.filter(Boolean).join('\n'), run };
}
