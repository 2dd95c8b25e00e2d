/** Numbers the rounds of each loop, and finds how many there are where the count's name says so. */
import { OVERLAP_SECONDS } from '../../core/run/count-series.ts';
import { isComplete, roundsThatHold, type Count } from './count.ts';

const MOST_SITES = 256;
const NAMED_ROUND = /\b(?:epoch|round|fold|trial)\b[\s:#[(]*(\d+)(?:\s*(?:\/|of)\s*(\d+))?/gi;

/** What a program has printed of its epochs, beside a bar for each. */
export interface PrintedEpochs {
  first: number;
  count: number;
}

interface Site extends Pick<Count, 'id' | 'pid' | 'movedAt'> {
  number: number;
  /** How many counts it has had, leaving out any that gave way before it had moved. */
  opened: number;
  hasMoved: boolean;
  /** The round that its name last gave, and in which of its counts. */
  named: (Named & { opened: number }) | null;
  /** For each number in its name, whether that has been 0. */
  countsFromZero: boolean[];
  /** One count lasts through several of the epochs in its name. */
  spansEpochs: boolean;
}

interface Named {
  epoch: number;
  epochs: number | null;
  levels: number;
}

type Placed = Pick<Count, 'round' | 'rounds' | 'epoch' | 'epochs'> & { site: number };

export class Rounds {
  readonly #sites = new Map<string, Site>();
  #made = 0;

  /** Call it for every count, also those that get no line. */
  place(count: Count, printed: PrintedEpochs | null): Placed {
    const site = this.#siteOf(count);
    const { round, rounds, epoch, epochs } = count;
    if (round || count.source === 'printed')
      return { site: site.number, round, rounds, epoch, epochs };
    const isRound = count.inLoop || site.opened > 1;
    const named = this.#named(count, site);
    const label = named && { epoch: named.epoch, epochs: named.epochs };
    // A C++ run cannot tell that it is in a loop.
    const isWhole = (named?.levels ?? 0) > Number(!!count.hasLoopAroundEpochs);
    if (named && isWhole && !site.spansEpochs && (isRound || count.source === 'run'))
      return { site: site.number, round: named.epoch, rounds: named.epochs };
    const isEpoch = isRound && printed && count.source !== 'fit' && !count.hasLoopAroundEpochs;
    const number = site.opened + (isEpoch ? printed.first - 1 : 0);
    return {
      ...{ site: site.number, epoch, epochs, ...label },
      round: isRound ? number : null,
      rounds: isEpoch ? roundsThatHold(number, printed.count) : null,
    };
  }

  #siteOf(count: Count): Site {
    const { id, site: key, pid, done, initial, began, movedAt, inLoop, isRetried } = count;
    const site = this.#sites.get(key) ?? {
      ...{ number: ++this.#made, id: '', pid, movedAt, opened: 0, hasMoved: true, named: null },
      ...{ countsFromZero: [], spansEpochs: false },
    };
    if (site.id !== id) {
      // Another try of the same work, or another rank that has been at it meanwhile.
      const isSameWork =
        !inLoop && pid !== site.pid && (isRetried || began < site.movedAt - OVERLAP_SECONDS);
      const opened = site.opened + Number(site.hasMoved && !isSameWork);
      Object.assign(site, { id, pid, opened, hasMoved: false });
    }
    site.hasMoved ||= done !== initial;
    site.movedAt = movedAt;
    this.#sites.delete(key);
    this.#sites.set(key, site);
    const [oldest = ''] = this.#sites.keys();
    if (this.#sites.size > MOST_SITES) this.#sites.delete(oldest);
    return site;
  }

  #named({ name, done, total }: Count, site: Site): Named | null {
    const [named, before] = [roundIn(name ?? '', site.countsFromZero), site.named];
    // A bar may get its name only after it has opened, or just before it starts again.
    if (!named)
      return (
        before && {
          ...before,
          epoch: Math.min(before.epoch + site.opened - before.opened, before.epochs ?? Infinity),
        }
      );
    const isRenamed = before?.opened === site.opened && before.epoch !== named.epoch;
    if (isRenamed && isComplete({ done, total })) return before;
    site.spansEpochs ||= isRenamed && done > 0 && site.opened === 1;
    site.named = { ...named, opened: site.opened };
    return named;
  }
}

/** "Fold 2/3 Epoch 1/5" is round 6 of 15. */
function roundIn(name: string, countsFromZero: boolean[]): Named | null {
  return [...name.matchAll(NAMED_ROUND)].reduce<Named | null>((outer, [, number, of], level) => {
    countsFromZero[level] ||= Number(number) === 0;
    const epoch = Number(number) + Number(countsFromZero[level]);
    const epochs = of ? roundsThatHold(epoch, Number(of)) : null;
    if (!outer?.epochs || !epochs) return { epoch, epochs, levels: 1 };
    return {
      epoch: (outer.epoch - 1) * epochs + epoch,
      epochs: outer.epochs * epochs,
      levels: outer.levels + 1,
    };
  }, null);
}
