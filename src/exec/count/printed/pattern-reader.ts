/** Reads a line with the user's pattern. */
import type { PacedValues } from '../paced-values.ts';
import { NumberReader } from './numbers.ts';
import type { Pattern } from './pattern.ts';
import { hasResult, type Printed } from './printed-count.ts';

const COUNTS = ['done', 'total', 'epoch', 'epochs'] as const;
const FORMS = '12, 1,200, 0.5, 1e6, 1.2k or 01:15.5';

export class PatternReader {
  readonly #pattern: Pattern;
  readonly #values: PacedValues;
  readonly #warn: (message: string) => void;
  readonly #numbers = new NumberReader();
  readonly #warned = new Set<string>();
  #regExp: RegExp;
  #done = 0;
  #hasMatchedAWholeWord = false;

  constructor(pattern: Pattern, values: PacedValues, warn: (message: string) => void) {
    this.#pattern = pattern;
    this.#regExp = pattern.usual;
    this.#values = values;
    this.#warn = warn;
  }

  read(line: string): Printed | null {
    const groups = this.#groupsIn(line, this.#regExp);
    if (Object.keys(groups).length === 0) return null;
    if (this.#regExp === this.#pattern.usual && this.#hasSpacedThousands(line, groups)) {
      this.#regExp = this.#pattern.joiningSpaces;
      return this.read(line);
    }
    const printed: Printed = { hasResult: hasResult(line) };
    for (const name of COUNTS) this.#readCount(name, groups[name], printed);
    for (const [name, text = ''] of Object.entries(groups)) {
      const reading = COUNTS.some((one) => one === name) ? 'none' : this.#numbers.read(text);
      if (reading === 'unreadable')
        this.#warnOnce(
          name,
          `found "${text}" for ${name}, which is no number. It reads such as ${FORMS}.`,
        );
      else if (reading !== 'none') this.#values.take(name, reading.value);
    }
    const { doubted } = this.#numbers;
    if (doubted)
      this.#warnOnce(
        'comma',
        `took the comma in "${doubted}" to mark thousands, but the program has since printed a decimal comma. It now reads all commas so.`,
      );
    const { done = 0, total = Infinity } = printed;
    if (done > 1.5 * total + 1)
      this.#warnOnce(
        'order',
        `found the count "${groups.done}" past the total "${groups.total}". If the total comes first, name the groups (?<total>…) and (?<done>…).`,
      );
    return printed;
  }

  /** Each group's first capture. A pattern with "|" may find the count and the total apart. */
  #groupsIn(line: string, pattern: RegExp): Partial<Record<string, string>> {
    const found: Partial<Record<string, string>> = {};
    for (const { groups = {}, index } of line.matchAll(pattern)) {
      // Once "Time = " has been found, "ExecutionTime = " is not meant.
      const isInAWord = index > 0 && /^[A-Za-z]{2}$/.test(line.slice(index - 1, index + 1));
      if (isInAWord && this.#hasMatchedAWholeWord) continue;
      this.#hasMatchedAWholeWord ||= !isInAWord;
      for (const [name, text] of Object.entries<string | undefined>(groups))
        if (text !== undefined) found[name] ??= text;
    }
    return found;
  }

  /** As in "step 5 of 3 000" or "step 1 200 of 3 500". */
  #hasSpacedThousands(
    line: string,
    { done = '', total = '' }: Partial<Record<string, string>>,
  ): boolean {
    if (/\d \d/.test(done + '|' + total)) return true;
    if (!/\d \d{3}(?!\d)/.test(line)) return false;
    const joined = this.#groupsIn(line, this.#pattern.joiningSpaces);
    const isCut = Number(done) > Number(total || Infinity) && joined.total !== total;
    const hasFallen = Number(done) * 10 < this.#done && joined.done !== done;
    return isCut || hasFallen || /\d 0\d\d/.test(`${joined.done}|${joined.total}`);
  }

  #readCount(name: (typeof COUNTS)[number], text: string | undefined, printed: Printed): void {
    if (text === undefined) return;
    const reading = this.#numbers.read(text, name.startsWith('epoch') ? 0 : this.#done);
    if (reading === 'none') return;
    if (reading === 'unreadable' || !(reading.value >= 0 && reading.value < 2 ** 53))
      return this.#warnOnce(name, `found "${text}", which is no count. It reads such as ${FORMS}.`);
    printed[name] = reading.value;
    if (name !== 'done') return;
    this.#done = reading.value;
    if (reading.isClock) printed.unit = 'seconds';
  }

  #warnOnce(topic: string, what: string): void {
    if (!this.#warned.has(topic)) this.#warn(`--progress ${what}`);
    this.#warned.add(topic);
  }
}
