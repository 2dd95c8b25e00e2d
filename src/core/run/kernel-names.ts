import type { Line } from '../log/schema.ts';

const MOST_NAMES = 8192;

/** A command's log gives each long kernel name once, and then refers to it as "#" and a number. */
export class KernelNames {
  private readonly names = new Map<string, string>();

  take({ id, name }: Line<'name'>): void {
    if (this.names.size < MOST_NAMES) this.names.set(`#${id}`, name);
  }

  /** Changes the line itself, so that whoever reads it next has the names too. */
  fillIn(line: Line<'activity' | 'kernels'>): void {
    const whole = (name: string): string => this.names.get(name) ?? name;
    if (line.type === 'activity') line.latest &&= whole(line.latest);
    for (const one of line.type === 'activity' ? line.running : line.kernels) {
      [one.name, one.holds] = [whole(one.name), one.holds.map(whole)];
      if ('oneOf' in one) one.oneOf = one.oneOf.map(whole);
    }
  }
}
