// npm run generate: writes what the languages share into each one's source.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GENERATED_FILES } from '../protocol/generated-files.js';
import { ROOT } from './lib/shell.js';

for (const [path, text] of Object.entries(GENERATED_FILES)) writeFileSync(join(ROOT, path), text);
