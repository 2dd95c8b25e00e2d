import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { freshDir } from '../support/logs.ts';
import { CLI, startProgram, until } from '../support/processes.ts';

test('ranks that wait for a first build which fails do not each try it again', async () => {
  const root = freshDir();
  for (const part of ['bin', 'scripts', 'package.json'])
    cpSync(join(dirname(CLI), '..', part), join(root, part), { recursive: true });
  const [tries, go] = [join(root, 'tries'), join(root, 'go')];
  writeFileSync(
    join(root, 'scripts', 'build-part.js'),
    `import { appendFileSync, existsSync } from 'node:fs';
    appendFileSync(${JSON.stringify(tries)}, 'x');
    setInterval(() => existsSync(${JSON.stringify(go)}) && process.exit(1), 10);`,
  );
  const startRank = () => startProgram(process.execPath, [join(root, 'bin/warpwatch.js'), 'list']);
  const ranks = [1, 2, 3].map(startRank);
  await until(() => existsSync(tries) && ranks.every(({ stderr }) => stderr));
  writeFileSync(go, '');
  for (const { ended } of ranks) expect((await ended).code).toBe(1);
  expect(readFileSync(tries, 'utf8')).toBe('x');
  expect(ranks.filter(({ stderr }) => stderr.includes('has failed'))).toHaveLength(2);

  await startRank().ended;
  expect(readFileSync(tries, 'utf8')).toBe('xx');
});
