/** Judges whether a program is all of a shell script's work, or a part of it. */
import { basename } from 'node:path';
import type { Call } from './calls.ts';

export interface Part {
  /** It runs again, as in a sweep. */
  isRepeated: boolean;
  /** Another program comes after it, or runs beside it. */
  isFollowed: boolean;
  /** It runs again only if it fails. */
  isRetried: boolean;
}

/** A generated script may run one program thousands of times. */
const MOST_ALIKE = 16;
const SCRIPT_FILE = /\.(py|sh|jl)$/;
const LAUNCHER =
  /(^|\/bin\/)(python[\d.]*|torchrun|accelerate|deepspeed|mpirun|mpiexec|srun|julia|(ba)?sh|uv|timeout|time|env|exec)$|^\$\{?\w*PY/;
/** Like a last save, these are short beside the job's work, and do not make that a part. */
const CHORE =
  /(?<![a-z])(eval|test|valid|plot|report|summar|visuali|export|upload|notify|mail|clean|monitor|pip$)/i;

const isLiteral = (word: string): boolean => !/[$`*?[{~]/.test(word);

function scriptIn(words: string[]): string | undefined {
  const isModule = (_: string, at: number): boolean =>
    words[at - 1] === '-m' && words.slice(0, at).some((word) => LAUNCHER.test(word));
  return words.find((word) => SCRIPT_FILE.test(word)) ?? words.find(isModule);
}

/** What a user calls the program with these arguments: its script or module, if it has one. */
export const programName = (words: string[]): string => basename(scriptIn(words) ?? words[0] ?? '');

/** Null for a command that is none of the user's own, such as `cp`. */
function ownProgramOf({ words }: Call): string | null {
  const [name = ''] = words;
  const isHere = (word: string): boolean => /^[^-/$][^=]*\//.test(word);
  // A function may come first, as in `retry python train.py`.
  const isLaunched = name.includes('$') || words.some((word) => LAUNCHER.test(word));
  if (!isLaunched) return isHere(name) ? basename(name) : null;
  const program = scriptIn(words) ?? words.slice(1).find((word) => word.startsWith('./'));
  return program ? basename(program) : null;
}

/** The calls that can have started a process with these arguments. Those that name it best win. */
function callsOf(args: string[], calls: Call[]): Call[] {
  const [script, program] = [programName(args), basename(args[0] ?? '')];
  const namings: ((word: string, at: number) => boolean)[] = [
    (word) => basename(word) === script,
    (word) => basename(word) === program,
    (word, at) => at === 0 && word.includes('$'),
  ];
  const mayBeGiven = (word: string): boolean => !isLiteral(word) || args.includes(word);
  const found = namings.map((names) =>
    calls.filter(
      ({ words }) => words.some(names) && words.slice(words.findIndex(names) + 1).every(mayBeGiven),
    ),
  );
  return found.find((some) => some.length > 0) ?? [];
}

const isWait = ({ words }: Call): boolean => words[0] === 'wait';

/** Programs that a loop starts with `&`, such as ranks, run side by side unless it waits for each. */
function isRepeated({ loops, loopsAroundBackground }: Call, later: Call[]): boolean {
  const isAwaitedIn = (loop: Call['loops'][number]): boolean =>
    later.some((one) => isWait(one) && one.loops.includes(loop));
  return loops.length > (loopsAroundBackground ?? 0) || loops.some(isAwaitedIn);
}

/** Those of the later calls that the script goes on to, and waits for. A filter of its output is none. */
function successorsOf(call: Call, later: Call[]): Call[] {
  const sure = later.filter(({ branches }) => branches.every((one) => call.branches.includes(one)));
  const exitAt = sure.findIndex(({ words }) => words[0] === 'exit');
  const reached = exitAt < 0 ? sure : sure.slice(0, exitAt);
  const lastWaitAt = reached.findLastIndex(isWait);
  return reached.filter((one, at) => {
    const isLeftRunning = one.loopsAroundBackground !== null && at > lastWaitAt;
    const isItsPeer =
      call.loopsAroundBackground !== null && ownProgramOf(one) === ownProgramOf(call);
    return !isLeftRunning && !isItsPeer && !(call.pipeline && one.pipeline === call.pipeline);
  });
}

function isWork(call: Call): boolean {
  const program = ownProgramOf(call);
  return !!program && !CHORE.test(program);
}

/** `args` are those of a process that the script has started. In doubt, it is all of the work. */
export function partOf(args: string[], calls: Call[]): Part {
  const own = callsOf(args, calls).slice(0, MOST_ALIKE);
  const parts = own.map((call) => {
    const later = calls.slice(calls.indexOf(call) + 1);
    const successors = successorsOf(call, later);
    return {
      isRepeated: isRepeated(call, later),
      isFollowed: successors.some(isWork),
      isRetried: call.isRetried,
      isWrittenAgain: successors.some((one) => own.includes(one)),
    };
  });
  const isTrueOfAll = (fact: keyof Part): boolean =>
    parts.length > 0 && parts.every((part) => part[fact]);
  return {
    isRepeated: parts.some(({ isWrittenAgain }) => isWrittenAgain) || isTrueOfAll('isRepeated'),
    isFollowed: isTrueOfAll('isFollowed'),
    isRetried: isTrueOfAll('isRetried'),
  };
}
