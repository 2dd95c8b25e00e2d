const ANONYMOUS = '(anonymous namespace)::';

/** A C++ function's name without its parameters. A template's arguments can hold brackets too. */
export function functionName(signature: string): string {
  const text = signature.replaceAll(ANONYMOUS, '').replace(/^void /, '');
  let depth = 0;
  for (const { 0: mark, index } of text.matchAll(/operator(?:\(\)|<<?|-?>>?)|[<{(}>]/g)) {
    if (mark === '<' || mark === '{') depth++;
    else if (mark === '>' || mark === '}') depth--;
    else if (mark === '(' && depth <= 0 && index > 0) return text.slice(0, index).trim();
  }
  return text.trim();
}
