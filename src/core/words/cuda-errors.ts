import type { CudaError } from '../gpu/cuda-error-texts.ts';

/** The same words wherever an error is shown. */
export function explanationFacts({
  meaning,
  causes,
  sticky,
  advice,
}: CudaError): [string, string][] {
  const facts: [string, string][] = [
    ['Means', meaning],
    ['Usually', causes],
    [
      'Sticky',
      sticky
        ? 'Yes: every later call fails too, until the process restarts.'
        : 'No: later calls can still work.',
    ],
    ['Try', advice],
  ];
  return facts.filter(([, text]) => text);
}
