import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshDir } from './logs.ts';

/** A folder of shell scripts that stand in for programs. */
export function toolsWith(scripts, dir = freshDir()) {
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(dir, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return dir;
}

export const inPath = (dir) => ({ PATH: `${dir}:${process.env.PATH}`, XDG_CACHE_HOME: freshDir() });
