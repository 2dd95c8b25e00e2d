/** Whoever reads a job's threads leaves out Warpwatch's own, and knows them by their names. */

export const SDK_THREAD_NAME = 'warpwatch-sdk';

/** The other two are the injected library's. */
export const isOwnThread = (name: string): boolean =>
  [SDK_THREAD_NAME, 'warpwatch-gpu', 'warpwatch-held'].includes(name);
