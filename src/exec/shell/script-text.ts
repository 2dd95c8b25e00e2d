/** Finds the script that a shell runs. */
import { basename } from 'node:path';
import { sliceOf } from '../../follow/side-files.ts';

const MOST_SCRIPT_BYTES = 256 << 10;
/** Shells keep their script open at these numbers, whichever folder they have gone to since. */
const SCRIPT_DESCRIPTORS = [255, 10, 11];

export const isShell = (program: string): boolean => /^(ba|da|k|z)?sh$/.test(basename(program));

async function textOf(path: string): Promise<string> {
  return (await sliceOf(path, () => 0, MOST_SCRIPT_BYTES))?.bytes.toString() ?? '';
}

/** Empty unless the command is a shell's script. Give `pid` while that shell lives. */
export async function scriptOf([program = '', ...args]: string[], pid?: number): Promise<string> {
  if (!isShell(program)) {
    const text = await textOf(program);
    return /^#!.*sh\b/.test(text) ? text : '';
  }
  const at = args.findIndex(
    (word, i) => !/^[-+]/.test(word) && !/^[-+]\w*o$/i.test(args[i - 1] ?? ''),
  );
  const operand = args[at] ?? '';
  if (args.slice(0, at).some((flag) => /^-\w*c/.test(flag))) return operand;
  const paths = pid ? SCRIPT_DESCRIPTORS.map((number) => `/proc/${pid}/fd/${number}`) : [operand];
  return (await Promise.all(paths.map(textOf))).find(Boolean) ?? '';
}
