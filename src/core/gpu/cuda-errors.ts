/** Looks up what a CUDA error means. */
import type { RunError } from '../log/schema.ts';
import { CUDA_ERRORS, UNEXPLAINED_ERRORS, type CudaError } from './cuda-error-texts.ts';

export const explanationOf = (code: number | null): CudaError | null =>
  CUDA_ERRORS.find((error) => error.code === code) ?? null;

/** What to do about a CUDA error. */
export const hintFor = ({ code }: Pick<RunError, 'code'>): string | null =>
  explanationOf(code)?.advice ?? null;

const squeeze = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, '');
const bare = (name: string): string => squeeze(name).replace(/^(cuda)?(error)?(code)?/, '');

/** Takes a code, either API's name for it, or a line of a program's output that holds one. */
export function findCudaError(query: string): CudaError | null {
  const text = query.normalize('NFKC').trim();
  const [, digits] = /^(?:cuda)?\s*(?:error)?\s*(?:code)?[\s:=#(]*(\d+)[).]?$/i.exec(text) ?? [];
  const all = [...CUDA_ERRORS, ...UNEXPLAINED_ERRORS];
  if (digits) return all.find(({ code }) => code === Number(digits)) ?? null;
  const names = [text, ...(text.match(/cuda_?error\w+/gi) ?? [])].map(bare);
  return (
    all.find(({ name, driverName }) =>
      [name, driverName].some((one) => one && names.includes(bare(one))),
    ) ??
    CUDA_ERRORS.find(({ says }) => squeeze(text).includes(squeeze(says))) ??
    null
  );
}
