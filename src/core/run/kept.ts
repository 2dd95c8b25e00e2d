/** What is kept of lines that a log may have any number of. */

/** The first few distinct texts, and the latest. */
export class FirstAndLatest {
  private readonly first = new Set<string>();
  private readonly most: number;
  private latest: string | null = null;

  constructor(most: number) {
    this.most = most;
  }

  add(text: string): void {
    if (this.first.size < this.most) this.first.add(text);
    else if (!this.first.has(text)) this.latest = text;
  }

  all(): string[] {
    return this.latest === null ? [...this.first] : [...this.first, this.latest];
  }
}

/** The names that were set most recently. They stay in their first order, so that no row moves. */
export class RecentValues<T> {
  readonly values = new Map<string, T>();
  private readonly stalestFirst = new Set<string>();
  private readonly most: number;

  constructor(most: number) {
    this.most = most;
  }

  set(name: string, value: T): void {
    this.values.set(name, value);
    this.stalestFirst.delete(name);
    this.stalestFirst.add(name);
    if (this.values.size <= this.most) return;
    const [stalest = name] = this.stalestFirst;
    this.stalestFirst.delete(stalest);
    this.values.delete(stalest);
  }
}
