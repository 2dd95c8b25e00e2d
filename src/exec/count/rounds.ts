/** Numbers the rounds of each loop, and finds how many there are where the count's name says so. */
import { isComplete, type Count } from './count.ts';

const MOST_SITES = 256;
const NAMED_ROUND = /\b(?:epoch|round|fold|trial)\b[\s:#[(]*(\d+)(?:\s*(?:\/|of)\s*(\d+))?/i;

/** What a program has printed of its epochs, beside a bar for each. */
export interface PrintedEpochs {
  first: number;
  count: number;
}

interface Site {
  number: number;
  id: string;
  opened: number;
  /** The number that its name had in this round. */
  named: number | null;
  countsFromZero: boolean;
  /** One count lasts through several of the epochs in its name. */
  spansEpochs: boolean;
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
    // An SDK's run cannot tell that it is in a loop.
    if (named && !site.spansEpochs && (isRound || count.source === 'run'))
      return { site: site.number, round: named.epoch, rounds: named.epochs };
    const isEpoch = isRound && printed && count.source !== 'fit';
    return {
      ...{ site: site.number, epoch, epochs, ...named },
      round: isRound ? site.opened + (isEpoch ? printed.first - 1 : 0) : null,
      rounds: isEpoch ? printed.count : null,
    };
  }

  #siteOf({ id, site: key }: Count): Site {
    const site = this.#sites.get(key) ?? {
      ...{ number: ++this.#made, id: '', opened: 0, named: null },
      ...{ countsFromZero: false, spansEpochs: false },
    };
    if (site.id !== id) Object.assign(site, { id, opened: site.opened + 1, named: null });
    this.#sites.delete(key);
    this.#sites.set(key, site);
    const [oldest = ''] = this.#sites.keys();
    if (this.#sites.size > MOST_SITES) this.#sites.delete(oldest);
    return site;
  }

  #named({ name, done, total }: Count, site: Site): Pick<Count, 'epoch' | 'epochs'> | null {
    const [, number, of] = NAMED_ROUND.exec(name ?? '') ?? [];
    if (!number) return null;
    site.countsFromZero ||= Number(number) === 0;
    // A bar that is used again may get its new name just before its new start.
    const isUnderWay = done > 0 && !isComplete({ done, total });
    site.spansEpochs ||= isUnderWay && site.named !== null && site.named !== Number(number);
    if (site.named === null || isUnderWay || done === 0) site.named = Number(number);
    const epoch = site.named + Number(site.countsFromZero);
    return { epoch, epochs: of ? Math.max(epoch, Number(of)) : null };
  }
}
