import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GENERATED_FILES } from '../../protocol/generated-files.js';
import { ROOT } from '../support/scratch.ts';

test.each(Object.entries(GENERATED_FILES))('%s is what `npm run generate` writes', (path, text) => {
  expect(readFileSync(join(ROOT, path), 'utf8')).toBe(text);
});
