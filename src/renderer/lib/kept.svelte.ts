/** Null where the browser denies it, as in a sandboxed preview of a report. */
function sessionStore(): Storage | null {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

/** State that survives a reload and a change of view, but not the end of the app. */
export function kept<T extends object>(key: string, initial: T): T {
  const [store, name] = [sessionStore(), `warpwatch ${key}`];
  const state = $state({ ...initial, ...(JSON.parse(store?.getItem(name) ?? '{}') as T) });
  $effect.root(() => {
    $effect(() => store?.setItem(name, JSON.stringify(state)));
  });
  return state;
}
