/** A validation's line or bar may call its loss just that. */
export const isHeldOut = (text: string): boolean =>
  /\b(val|valid|validat\w+|test|testing|eval|evaluat\w+)\b/i.test(text) && !/train/i.test(text);

export const asHeldOut = (name: string): string =>
  /^(val|test|eval)/i.test(name) ? name : `val_${name}`;
