/** One that fails does not keep the rest from their turn. The first failure is thrown at the end. */
export async function tryEach<T>(items: T[], action: (item: T) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  for (const item of items) await action(item).catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
