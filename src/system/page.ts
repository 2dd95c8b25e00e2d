import { readFile } from 'node:fs/promises';
import { PAGE_PATH } from './shipped-paths.ts';
import { UserError } from './user-error.ts';

export const readPage = (): Promise<string> =>
  readFile(PAGE_PATH, 'utf8').catch(() => {
    throw new UserError(
      'This copy of Warpwatch has no page for a browser. Install the Linux wheel or the npm package’s .tgz, or run "npm run build" in a checkout.',
    );
  });
