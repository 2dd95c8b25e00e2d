import { expect, test } from 'vitest';
import { plainOutput } from '../../src/follow/output.ts';
import { end, jsonLines, snapshotOf, start } from '../support/logs.ts';

const link = (ending: string): string =>
  `\x1b]8;id=1;file:///a b/é.py#L3${ending}train.py\x1b]8;;${ending}`;

const ESCAPED = [
  ['a hyperlink ended by BEL', link('\x07')],
  ['a hyperlink ended by ESC \\', link('\x1b\\')],
  ['colours', '\x1b[1;38:5:196mtrain.py\x1b[0m'],
  ['cursor codes', '\x1b[?25l\x1b7\x1b[Ktrain.py\x1b8'],
];

test.each(ESCAPED)('of %s, only the text stays in a name and a traceback', (_, text) => {
  const traceback = { type: 'traceback', text: `File ${text}\nOops` };
  const lines = [start({ name: `run ${text}` }), traceback, end(1, 1, 'failed')];
  expect(snapshotOf(jsonLines(lines))).toMatchObject({
    name: 'run train.py',
    traceback: 'File train.py\nOops',
  });
});

test.each(ESCAPED)('of %s, only the text stays in saved output', async (_, text) => {
  const bytes = Buffer.from(`10%\rsee ${text}\nend`);
  let saved = '';
  for await (const piece of plainOutput({ slice: async () => ({ bytes, size: bytes.length }) }, 80))
    saved += piece;
  expect(saved).toBe('see train.py\nend\n');
});
