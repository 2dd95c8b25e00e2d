import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ScreenText } from '../../src/follow/screen-text.ts';

async function shown(pieces, columns = 40) {
  const screen = new ScreenText(columns);
  let text = '';
  for (const piece of pieces) text += await screen.write(piece);
  return text + screen.end();
}

test('of two bars that redraw one above the other, only the last state stays', async () => {
  const redraws = Array.from({ length: 300 }, (_, n) => `\router ${n}\n\rinner ${n}\x1b[A`);
  expect(await shown(['start\n', ...redraws, '\n\ndone\n'])).toBe(
    'start\nouter 299\ninner 299\ndone\n',
  );
});

test('what a program clears from its screen is kept', async () => {
  expect(await shown(['first\n\x1b[H\x1b[2J\x1b[3Jsecond\n'])).toBe('first\nsecond\n');
});

test('a key is masked though it wraps', async () => {
  const key = `HF_TOKEN=${'aB3'.repeat(12)}`;
  expect(await shown([`${'.'.repeat(25)} ${key}\n`])).not.toContain('aB3aB3');
});

test('lines come out as they went in, however they wrap and however the bytes arrive', async () => {
  const word = fc.constantFrom('a', 'loss=0.5', '日本語', '🙂', 'é', 'x'.repeat(90));
  const lines = fc.array(fc.array(word, { minLength: 1, maxLength: 30 }), {
    minLength: 1,
    maxLength: 60,
  });
  await fc.assert(
    fc.asyncProperty(lines, fc.integer({ min: 50, max: 6000 }), async (all, size) => {
      const text = all.map((words) => `\x1b[32m${words.join(' ')}\x1b[0m\n`).join('');
      const pieces = text.match(new RegExp(`[^]{1,${size}}`, 'g'));
      expect(await shown(pieces)).toBe(all.map((words) => `${words.join(' ')}\n`).join(''));
    }),
    { seed: 7, numRuns: 25 },
  );
});
