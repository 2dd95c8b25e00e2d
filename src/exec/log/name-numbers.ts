import type { NewLine } from '../../core/log/schema.ts';

/** A shorter name costs little more than its number, and reads better. */
const LEAST_LENGTH = 17;
const MOST_NAMES = 4096;

/** Has the log give each long kernel name once. src/core/run/kernel-names.ts reads them back. */
export class NameNumbers {
  readonly #numbers = new Map<string, number>();

  /** The line, after a `name` line for each name that is new. */
  shorten(line: NewLine): NewLine[] {
    const added: NewLine[] = [];
    const short = (name: string): string => {
      const isNew = !this.#numbers.has(name);
      if (name.length < LEAST_LENGTH || (isNew && this.#numbers.size === MOST_NAMES)) return name;
      if (isNew) {
        this.#numbers.set(name, this.#numbers.size + 1);
        added.push({ type: 'name', id: this.#numbers.size, name });
      }
      return `#${this.#numbers.get(name)}`;
    };
    const inRow = <T extends { name: string; holds?: string[]; oneOf?: string[] }>(row: T): T => ({
      ...row,
      ...{ name: short(row.name), holds: row.holds?.map(short), oneOf: row.oneOf?.map(short) },
    });
    const shortened =
      line.type === 'kernels'
        ? { ...line, kernels: line.kernels.map(inRow) }
        : line.type === 'activity'
          ? { ...line, latest: line.latest && short(line.latest), running: line.running.map(inRow) }
          : line;
    return [...added, shortened];
  }
}
