import { expect, test } from 'vitest';
import { cli } from '../support/processes.ts';
import { compileShim } from '../support/shims.ts';

const homeless = { LD_PRELOAD: compileShim('no_passwd'), HOME: undefined, XDG_STATE_HOME: '' };

test.each([undefined, ''])(
  'a user with no home, and HOME=%s, is told what to set',
  async (HOME) => {
    expect(await cli(['list'], { env: { ...homeless, HOME, WARPWATCH_DIR: '' } })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^warpwatch: .*no home folder.*Set WARPWATCH_DIR.*\n$/),
    });
  },
);

test('with WARPWATCH_DIR, no home is needed', async () => {
  expect(await cli(['prune'], { env: homeless })).toMatchObject({ code: 0, stderr: '' });
});
