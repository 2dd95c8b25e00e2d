const LOGARITHMIC_FROM = 100;

export function scaleFor(values: (number | null)[]): 'log' | 'fitted' {
  const known = values.filter((one) => one !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  return least > 0 && most / least > LOGARITHMIC_FROM ? 'log' : 'fitted';
}
