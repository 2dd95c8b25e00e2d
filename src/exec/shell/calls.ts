/** Lists the commands of a shell script in the order in which they run, without running it. */
import type { AndOr, Command, SyntaxNode, WordPart } from 'unbash';
import { isTest, leavesLoop, nameOf, testsForSuccess } from './syntax.ts';

/** Functions that call each other could otherwise multiply without end. */
const [MOST_CALLS, MOST_NESTED_FUNCTIONS, MOST_WORDS] = [10_000, 8, 256];
const WHOLE_VARIABLE = /^\$\{?(\w+)(\[@\])?\}?$/;

export interface Call {
  /** Its name and arguments, with no quotes. */
  words: string[];
  /** The loops that repeat it, outermost first. One that only retries it is not among them. */
  loops: SyntaxNode[];
  isRetried: boolean;
  /** The parts of the script that it is in, and that may be skipped. */
  branches: SyntaxNode[];
  pipeline: SyntaxNode | null;
  /** How many of its loops lie around its `&`. Null if it has none. */
  loopsAroundBackground: number | null;
  /** As in `|| true`. */
  mayFail: boolean;
}
type Context = Omit<Call, 'words'> & { functions: number };

function scriptsIn(parts: readonly WordPart[] = []): SyntaxNode[] {
  return parts.flatMap((part) => {
    if (part.type === 'DoubleQuoted') return scriptsIn(part.parts);
    return (part.type === 'CommandExpansion' && part.script) || [];
  });
}

class Walk {
  readonly calls: Call[] = [];
  readonly #script: string;
  readonly #functions = new Map<string, SyntaxNode>();
  /** Only for a command that is kept in one, as in `CMD="python train.py"; $CMD`. */
  readonly #variables = new Map<string, string[]>();

  constructor(script: string) {
    this.#script = script;
  }

  visit(node: SyntaxNode | undefined, context: Context): void {
    if (this.calls.length >= MOST_CALLS) return;
    const inBranch = (branch?: SyntaxNode): void =>
      branch && this.visit(branch, { ...context, branches: [...context.branches, branch] });
    // eslint-disable-next-line @typescript-eslint/switch-exhaustiveness-check -- the rest start no program
    switch (node?.type) {
      case 'Command':
        return this.#command(node, context);
      case 'AndOr':
        return this.#chain(node, context);
      case 'Script':
      case 'CompoundList':
        return node.commands.forEach((one) => this.visit(one, context));
      case 'Pipeline': {
        const pipeline = node.operators.length > 0 ? node : context.pipeline;
        return node.commands.forEach((one) => this.visit(one, { ...context, pipeline }));
      }
      case 'Statement': {
        const { loops, loopsAroundBackground } = context;
        const around = node.background ? loops.length : loopsAroundBackground;
        return this.visit(node.command, { ...context, loopsAroundBackground: around });
      }
      case 'Redirected':
        return this.visit(node.command, context);
      case 'Subshell':
      case 'BraceGroup':
        return this.visit(node.body, context);
      case 'Function':
        return void this.#functions.set(node.name.value, node.body);
      case 'If':
        this.#condition(node.clause, leavesLoop(node.then), context);
        return [node.then, ...node.elif, node.else].forEach(inBranch);
      case 'Elif':
        this.visit(node.clause, context);
        return inBranch(node.then);
      case 'Case':
        return node.items.forEach(({ body }) => inBranch(body));
      case 'While':
      case 'For':
      case 'ArithmeticFor':
        // A program in the condition, as in `until python train.py`, is only retried.
        if (node.type === 'While') this.visit(node.clause, { ...context, isRetried: true });
        return this.visit(node.body, { ...context, loops: [...context.loops, node] });
    }
  }

  #expanded([first = '', ...rest]: string[]): string[] {
    const kept = this.#variables.get(WHOLE_VARIABLE.exec(first)?.[1] ?? '') ?? [first];
    return [...kept, ...rest].slice(0, MOST_WORDS);
  }

  #command({ name, prefix, args }: Command, { functions, ...context }: Context): void {
    for (const one of [...prefix, ...args]) {
      const value = one.type === 'Assignment' ? one.value : one;
      const words =
        value.type === 'ArrayValue' ? value.elements : value.type === 'Word' ? [value] : [];
      for (const script of words.flatMap(({ parts }) => scriptsIn(parts)))
        this.visit(script, { ...context, functions });
      if (one.type === 'Assignment' && !one.append)
        this.#variables.set(
          one.name,
          this.#expanded(words.flatMap((word) => word.value.match(/\S+/g) ?? [])),
        );
    }
    if (!name) return;
    const words = [name, ...args].map((one) => (one.type === 'Word' ? one.value : one.text));
    this.calls.push({
      words: this.#expanded(words.slice(Number(name.value === 'eval'))),
      ...context,
    });
    if (functions < MOST_NESTED_FUNCTIONS)
      this.visit(this.#functions.get(name.value), { ...context, functions: functions + 1 });
  }

  /** A loop that ends once a program has succeeded only retries that program. */
  #condition(node: SyntaxNode, endsLoop: boolean, context: Context): void {
    const [from, loop] = [this.calls.length, context.loops.at(-1)];
    const text = this.#script.slice(node.pos, node.end);
    this.visit(node, context);
    if (!loop || !endsLoop || text.startsWith('!')) return;
    for (const call of this.calls.slice(testsForSuccess(text) ? 0 : from)) {
      call.isRetried ||= call.loops.includes(loop);
      call.loops = call.loops.filter((one) => one !== loop);
    }
  }

  #chain({ commands, operators }: AndOr, outer: Context): void {
    const ending = `${operators.at(-1)} ${nameOf(commands.at(-1))}`;
    const mayFail = outer.mayFail || /^\|\| (true|:|echo|printf)$/.test(ending);
    let { branches } = outer;
    for (const [at, one] of commands.entries()) {
      if (operators[at - 1] === '||' || isTest(commands[at - 1])) branches = [...branches, one];
      const endsLoop = commands.some(
        (later, index) =>
          index > at && leavesLoop(later) && !operators.slice(at, index).includes('||'),
      );
      this.#condition(one, endsLoop, { ...outer, mayFail, branches });
    }
  }
}

/** A function's commands stand wherever it is called. Messages are left out, as they only name programs. */
export async function callsIn(script: string): Promise<Call[]> {
  if (!script) return [];
  const { parse } = await import('unbash');
  const walk = new Walk(script);
  walk.visit(parse(script), {
    loops: [],
    isRetried: false,
    branches: [],
    pipeline: null,
    loopsAroundBackground: null,
    mayFail: false,
    functions: 0,
  });
  return walk.calls.filter(({ words: [name] }) => name !== 'echo' && name !== 'printf');
}
