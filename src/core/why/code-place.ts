/** What a GPU thread at one address is doing, from its stack and the instructions around it. */
import { functionName } from './function-name.ts';
import { frameAt, type Frame, type Spot } from './model.ts';

const ARITHMETIC =
  /^(@\S+ )?(U?(I[A-Z]+3?|MOV|LOP3|PLOP3|SHF|SEL|LEA|PRMT|LDC)|F[A-Z]+|VIADD|NOP)\b/;
const BARRIER = /^(@\S+ )?(BAR\.(SYNC|RED)|UCGABAR_WAIT)/;
const BRANCH = /^(?:@\S+ )?BRA\b.*\b(0x[\da-f]+)/;

export type Reading = Pick<Spot, 'doing' | 'frames' | 'offset'>;

export interface CodePlace {
  moving: Reading;
  /** If it has just come to a barrier. */
  waiting: Reading | null;
  /** A loop begins after that, so a thread may also have passed that barrier long ago. */
  beginsALoop: boolean;
}

interface Instruction {
  address: bigint;
  code: string;
  frame: Frame;
}

/** `lines` are those of `bt`, `info symbol` and `disassemble /s`. */
export function codePlaceOf(
  address: bigint,
  lines: string[],
  kernel: string,
  inLoop: 'spins' | 'loops',
): CodePlace {
  const frames = lines.filter((line) => line.startsWith('#')).flatMap(framesOf);
  const [, symbol, bytes] =
    lines.map((line) => /^(.+?) \+ (\d+) in section /.exec(line)).find(Boolean) ?? [];
  const name = symbol ? functionName(symbol) : kernel;
  const offset = bytes ? Number(bytes) : null;
  const listing = instructionsOf(lines, frames.at(-1)?.function ?? name);
  const stack = frames.map((frame) => withWholePath(frame, listing));
  const at = (instruction: Instruction, doing: Spot['doing']): Reading => ({
    doing,
    frames: framesAt(instruction, listing, stack),
    offset: offset && offset + Number(instruction.address - address),
  });

  // A thread that waits has its address after the barrier, and may have done some sums since.
  const before = listing.findLast((one) => one.address < address && !ARITHMETIC.test(one.code));
  const targetOf = ({ code }: Instruction): bigint =>
    BigInt(BRANCH.exec(code)?.[1] ?? address + 1n);
  // The threads of a spin are all over its loop. The branch that closes it has the loop's own line.
  const closing = listing.find((one) => one.address >= address && targetOf(one) <= address);
  return {
    moving: closing
      ? at(closing, inLoop)
      : { doing: 'runs', frames: stack.length > 0 ? stack : [frameAt(name, null, null)], offset },
    waiting: before && BARRIER.test(before.code) ? at(before, 'waits') : null,
    beginsALoop: !!closing && !!before && targetOf(closing) > before.address,
  };
}

/** "#0 f<<<…>>> () at /a/inner.cuh:9 in _Z5innerv inlined from outer.cu:23" */
function framesOf(line: string): Frame[] {
  const call = /^#\d+ +(?:0x\w+ in )?(.+?)(?:<<<| \([^()]*\)(?: at | from |$))/.exec(line)?.[1];
  const name = call ? functionName(call) : null;
  const places = [...line.matchAll(/ (?:at|inlined from) ([^:]+):(\d+)/g)];
  if (places.length === 0) return [frameAt(name, null, null)];
  return places.map(([, file = null, number]) => frameAt(name, file, Number(number)));
}

/** cuda-gdb gives the file that a call was inlined from with no folder, so its source cannot be found. */
function withWholePath(frame: Frame, listing: Instruction[]): Frame {
  const listed = listing.find((one) => one.frame.file?.endsWith(`/${frame.file}`))?.frame;
  return listed ? frameAt(frame.function, listed.file, frame.line) : frame;
}

function instructionsOf(lines: string[], name: string): Instruction[] {
  const listing: Instruction[] = [];
  let [file, number]: [string | null, number | null] = [null, null];
  for (const line of lines.slice(lines.findIndex((one) => one.startsWith('Dump of assembler')))) {
    const [, address, code = ''] = /^(?:=>| )+(0x[\da-f]+)(?: <.*>)?: *(.*)/.exec(line) ?? [];
    // gdb gives a line's number in a warning when it cannot find the source file.
    const lineNumber = /^(?:warning: )?(\d+)(?: |$)/.exec(line)?.[1];
    if (address)
      listing.push({ address: BigInt(address), code, frame: frameAt(name, file, number) });
    else if (lineNumber) number = Number(lineNumber);
    else if (/^(?!Dump of|End of).*\.\w+:$/.test(line)) file = line.slice(0, -1);
  }
  return listing;
}

/** An instruction may come from a library's header. Then the user's line is the nearest before. */
function framesAt(
  { address, frame }: Instruction,
  listing: Instruction[],
  stack: Frame[],
): Frame[] {
  const same = stack.findIndex(({ file, line }) => file === frame.file && line === frame.line);
  const frames = same < 0 ? [frame] : stack.slice(same);
  if (frames.some(({ isOwn }) => isOwn)) return frames;
  const own =
    listing.findLast((one) => one.address < address && one.frame.isOwn)?.frame ??
    stack.find(({ isOwn }) => isOwn);
  return own ? [...frames, own] : frames;
}
