/** The idioms of shell scripts that decide what runs next. */
import type { SyntaxNode } from 'unbash';

export const nameOf = (node?: SyntaxNode): string =>
  (node?.type === 'Command' && node.name?.value) || '';

export const isTest = (node?: SyntaxNode): boolean =>
  node?.type === 'TestCommand' || ['[', 'test'].includes(nameOf(node));

/** As `[ $status -eq 0 ]` does. */
export const testsForSuccess = (text: string): boolean =>
  /^(\[|test |\(\().*(-eq|\s==?)\s*["']?0\b/.test(text);

export function leavesLoop(node: SyntaxNode): boolean {
  if (node.type === 'BraceGroup') return leavesLoop(node.body);
  if (node.type === 'CompoundList') return node.commands.some(({ command }) => leavesLoop(command));
  const status = node.type === 'Command' ? (node.args[0]?.text ?? '0') : '';
  return nameOf(node) === 'break' || (/^(exit|return)$/.test(nameOf(node)) && status === '0');
}
