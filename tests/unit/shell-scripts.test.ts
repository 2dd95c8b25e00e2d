import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callsIn } from '../../src/exec/shell/calls.ts';
import { ignoresFailure } from '../../src/exec/shell/handled-failures.ts';
import { partOf } from '../../src/exec/shell/part-of-script.ts';
import { scriptOf } from '../../src/exec/shell/script-text.ts';
import { freshDir } from '../support/logs.ts';

const TRACEBACK = 'Traceback (most recent call last):\n  File "/a/x.py", line 1, in <module>\n';

test.each([
  ['python x.py || true; false', true],
  ['# x.py may fail\necho running x.py\npython ./x.py \\\n  --lr 3 2>&1 || : # fine\nfalse', true],
  ['python "x.py" || echo x.py failed >&2\nfalse', true],
  ['go() { python x.py; }\ngo || true', true],
  ['set -e; python x.py; echo never', false],
  ['python x.py || exit 1', false],
  ['python x.py || echo failed && exit 1', false],
  ['python x.py --check || true; python x.py', false],
  ['python max.py || true; python "$SCRIPT"', false],
])('whether %j ignores the failure of x.py is %s', async (script, expected) => {
  expect(ignoresFailure(await callsIn(script), TRACEBACK)).toBe(expected);
});

test('a script is found in an argument or a file, and only a shell’s', async () => {
  const [job, other, text] = [join(freshDir(), 'job'), join(freshDir(), 'job'), '#!/bin/bash\nls'];
  writeFileSync(job, text);
  writeFileSync(other, '#!/usr/bin/python');
  const commands = [
    ['/bin/bash', '-o', 'pipefail', '-lc', 'ls'],
    ['sh', '-e', job, '-c'],
    [job],
    [other],
    ['ls'],
  ];
  expect(await Promise.all(commands.map((one) => scriptOf(one)))).toEqual([
    'ls',
    text,
    text,
    '',
    '',
  ]);
});

const [WHOLE, ROUND, STAGE, TRY] = [[], ['isRepeated'], ['isFollowed'], ['isRetried']];

test.each([
  ['python a.py --lr 1', WHOLE],
  ['for lr in 1 2; do python a.py --lr "$lr" | tee log; done', ROUND],
  ['for ((i = 0; i < 3; i++)); do out=$(python a.py --lr $i); done', ROUND],
  ['while read -r lr; do\n  python "$SCRIPT" --lr $lr\ndone <rates', ROUND],
  ['for n in 1 2; do $PYTHON "$SCRIPT"; done; $PYTHON b.py --lr 1', [...ROUND, ...STAGE]],
  ['for n in 1 2; do python a.py & wait; done', ROUND],
  ['for n in 1 2; do python a.py; done &\nwait', ROUND],
  ['for n in 1 2; do python a.py & done; wait', WHOLE],
  ['for try in 1 2 3; do python a.py && break; done', TRY],
  ['until python a.py; do sleep 5; done', TRY],
  ['for try in 1 2; do if python a.py; then echo fine; break; fi; done', TRY],
  ['while :; do python a.py; rc=$?; if [[ $rc -eq 0 ]]; then exit 0; fi; done', TRY],
  ['for n in 1 2; do python a.py || break; done', ROUND],
  ['for n in 1 2; do if ! python a.py; then break; fi; done', ROUND],
  ['for n in 1 2; do python a.py; [ $? -ne 0 ] && break; [ -f stop ] && break; done', ROUND],
  ['go() { python a.py --lr "$1"; }; go 1; go 2', ROUND],
  ['python a.py 2>&1 | python tidy.py', WHOLE],
  ['run() { "$@"; }; run python a.py; run $PY b.py', STAGE],
  ['CMD="python a.py"; CMD="$CMD --lr 1"; eval $CMD; CMD=(python b.py); "${CMD[@]}"', STAGE],
  ['for n in 1 2; do echo "python a.py"; cp a.py old/; done; python a.py', WHOLE],
  ['cat <<END\nfor n in 1; do\nEND\npython a.py', WHOLE],
  ['while :; do ./gpu.sh; done &\npython a.py', WHOLE],
  ['python a.py; python b.py', STAGE],
  ['python a.py && cd out && torchrun --nproc-per-node 2 -m tune', STAGE],
  ['python a.py\nfor n in 1 2; do build/solver $n; done', STAGE],
  ['python a.py & python b.py & wait', STAGE],
  ['python a.py --lr 1; python a.py --lr 2', STAGE],
  ['python a.py --lr 0; python a.py --lr 1', WHOLE],
  ['python a.py --lr 1 & python a.py --lr 2 & wait', WHOLE],
  ['python b.py; python a.py; cp b.py out/; python evaluate.py; python -m pip list', WHOLE],
  ['python a.py || python b.py', WHOLE],
  ['python a.py; [ -f again ] && python b.py; python serve.py &', WHOLE],
  ['if [ "$1" ]; then python a.py; else python b.py; fi', WHOLE],
  ['if [ "$1" ]; then python a.py; exit; fi; python b.py', WHOLE],
  ['case $1 in a) python a.py ;; b) python b.py ;; esac', WHOLE],
  ['python a.py; unused() { python b.py; }', WHOLE],
  ['f() { f; f; f; f; f; }; python a.py; f; (( "', WHOLE],
])('what `python a.py --lr 1` is of %j', async (script, expected) => {
  const args = ['/venv/bin/python', 'a.py', '--lr', '1'];
  const part = partOf(args, await callsIn(script));
  expect(Object.keys(part).filter((key) => part[key])).toEqual(expected);
});
