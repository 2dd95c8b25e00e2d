/** Lists the commands of a shell script in the order in which they run, without running it. */
import type { AndOr, Command, SyntaxNode, WordPart } from 'unbash';

/** Functions that call each other could otherwise multiply without end. */
const [MOST_CALLS, MOST_NESTED_FUNCTIONS] = [10_000, 8];

export interface Call {
  /** Its name and arguments, with no quotes. */
  words: string[];
  /** The loops that repeat it, outermost first. One that only retries it is not among them. */
  loops: SyntaxNode[];
  /** The parts of the script that it is in, and that may be skipped. */
  branches: SyntaxNode[];
  /** How many of its loops lie around its `&`. Null if it has none. */
  loopsAroundBackground: number | null;
  /** As in `|| true`. */
  mayFail: boolean;
}
type Context = Omit<Call, 'words'> & { functions: number };

const nameOf = (node?: SyntaxNode): string =>
  node?.type === 'Command' ? (node.name?.value ?? '') : node?.type === 'TestCommand' ? '[' : '';

function scriptsIn(parts: readonly WordPart[] = []): SyntaxNode[] {
  return parts.flatMap((part) => {
    if (part.type === 'DoubleQuoted') return scriptsIn(part.parts);
    return (part.type === 'CommandExpansion' && part.script) || [];
  });
}

class Walk {
  readonly calls: Call[] = [];
  readonly #functions = new Map<string, SyntaxNode>();

  visit(node: SyntaxNode | undefined, context: Context): void {
    if (this.calls.length >= MOST_CALLS) return;
    const inBranch = (branch?: SyntaxNode): void =>
      branch && this.visit(branch, { ...context, branches: [...context.branches, branch] });
    switch (node?.type) {
      case 'Command':
        return this.#command(node, context);
      case 'AndOr':
        return this.#chain(node, context);
      case 'Script':
      case 'CompoundList':
      case 'Pipeline':
        return node.commands.forEach((one) => this.visit(one, context));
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
        this.visit(node.clause, context);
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
        if (node.type === 'While') this.visit(node.clause, context);
        return this.visit(node.body, { ...context, loops: [...context.loops, node] });
      default:
    }
  }

  #command({ name, prefix, args }: Command, { functions, ...context }: Context): void {
    for (const one of [...prefix, ...args]) {
      const word = one.type === 'Assignment' ? one.value : one;
      for (const script of word.type === 'Word' ? scriptsIn(word.parts) : [])
        this.visit(script, { ...context, functions });
    }
    if (!name) return;
    const words = [name, ...args].map((one) => (one.type === 'Word' ? one.value : one.text));
    this.calls.push({ words, ...context });
    if (functions < MOST_NESTED_FUNCTIONS)
      this.visit(this.#functions.get(name.value), { ...context, functions: functions + 1 });
  }

  #chain({ commands, operators }: AndOr, outer: Context): void {
    const ending = `${operators.at(-1)} ${nameOf(commands.at(-1))}`;
    const mayFail = outer.mayFail || /^\|\| (true|:|echo|printf)$/.test(ending);
    const isRetry = commands.some(
      (one, at) => operators[at - 1] === '&&' && nameOf(one) === 'break',
    );
    const loops = isRetry ? outer.loops.slice(0, -1) : outer.loops;
    let { branches } = outer;
    for (const [at, one] of commands.entries()) {
      const isAfterATest = ['[', 'test'].includes(nameOf(commands[at - 1]));
      if (operators[at - 1] === '||' || isAfterATest) branches = [...branches, one];
      this.visit(one, { ...outer, mayFail, loops, branches });
    }
  }
}

/** A function's commands stand wherever it is called. Messages are left out, as they only name programs. */
export async function callsIn(script: string): Promise<Call[]> {
  if (!script) return [];
  const { parse } = await import('unbash');
  const walk = new Walk();
  const top = { loops: [], branches: [], loopsAroundBackground: null, mayFail: false };
  walk.visit(parse(script), { ...top, functions: 0 });
  return walk.calls.filter(({ words: [name] }) => name !== 'echo' && name !== 'printf');
}
