// The sampler on real processes, which have no sampler of their own: all comes from /proc.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pythonTool } from '../../scripts/lib/python.js';
import { ReportTotals } from '../../src/exec/gpu/report-totals.ts';
import { RankFinder } from '../../src/exec/ranks/rank-finder.ts';
import { PartsSampler } from '../../src/exec/parts/parts-sampler.ts';
import { readWithoutHanging } from '../../src/exec/parts/proc-files.ts';
import { freshDir } from '../support/logs.ts';
import { until } from '../support/processes.ts';

const WAITS = `
import ctypes, fcntl, os, pty, select, socket, subprocess, threading, time
def start(name, wait):
    def named():
        ctypes.CDLL(None).prctl(15, name.encode())
        wait()
    threading.Thread(target=named).start()
def poller(make, descriptor):
    one = make()
    one.register(descriptor, select.POLLIN)
    return one.poll
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
accepted = server.accept()
held = open("lock", "w")
fcntl.flock(held, fcntl.LOCK_EX)
child = subprocess.Popen(["sleep", "600"], stdout=subprocess.PIPE)
start("epoll", poller(select.epoll, server))
start("recv", lambda: client.recv(1))
start("poll", poller(select.poll, child.stdout))
start("select", lambda: select.select([pty.openpty()[1]], [], [], 600))
start("nothing", lambda: select.select([], [], [], 600))
start("flock", lambda: fcntl.flock(open("lock"), fcntl.LOCK_EX))
start("event", threading.Event().wait)
start("warpwatch-gpu", lambda: time.sleep(600))
child.wait()
`;

let marks = 0;

/** `seen` samples until the job's processes are as `holds` wants them, and returns those. */
function startJob(command, ...args) {
  const mark = `[${process.pid} test ${marks++}]`;
  const sampler = new PartsSampler(mark, () => performance.now() / 1000);
  const env = { ...process.env, MARK: mark };
  const job = spawn(command, args, { env, cwd: freshDir(), detached: true });
  onTestFinished(() => void process.kill(-job.pid, 'SIGKILL'));
  const seen = (holds, disturbed = []) =>
    until(async () => {
      await sleep(200);
      await sampler.sample([job.pid], disturbed);
      const processes = await sampler.describe(() => null);
      return holds(processes) && processes;
    });
  return { job, seen, sampler };
}

const namesOf = (processes) => processes.map(({ name }) => name).join(' ');

describe.runIf(process.platform === 'linux')('from /proc', () => {
  test('each thread’s wait is told, with what it waits on', async () => {
    const { seen } = startJob(pythonTool('python'), '-c', WAITS);
    const isSettled = ({ sleepsIn, isTimed }) => sleepsIn && !(sleepsIn === 'lock' && isTimed);
    const [python, child] = await seen(
      ([{ threads }, child]) =>
        child?.name === 'sleep' &&
        threads.length === 8 &&
        threads[0].sleepsIn === 'child' &&
        threads.every(isSettled),
    );
    const threads = Object.fromEntries(python.threads.map((one) => [one.name ?? 'main', one]));
    expect(threads).toMatchObject({
      main: { sleepsIn: 'child', waitsFor: child.pid },
      epoll: { sleepsIn: 'poll', on: ['listener'], isTimed: false },
      recv: { sleepsIn: 'read', on: ['socket'], peer: threads.epoll.peer },
      poll: { sleepsIn: 'poll', on: [expect.stringMatching(/^pipe:\d+$/)], isTimed: false },
      select: { sleepsIn: 'poll', on: ['terminal'], isTimed: true },
      nothing: { sleepsIn: 'timer' },
      flock: { sleepsIn: 'file-lock', peer: expect.stringMatching(/\/lock$/) },
      event: { sleepsIn: 'lock', isTimed: false },
    });
    const [pipe] = threads.poll.on;
    expect(python).toMatchObject({ listens: true, pipes: [`${pipe}:r`] });
    expect(child).toMatchObject({ listens: false, pipes: [`${pipe}:w`] });
  });

  test.each([
    ['one launch have their numbers', 1, [0, 1]],
    ['two launches have none', 2, []],
  ])('ranks of %s', async (_, port, indexes) => {
    // A program's name is also its main thread's.
    const rank = (index, port) =>
      `RANK=${index} WORLD_SIZE=2 MASTER_PORT=${port} ./gloo -c 'sleep 600; :' &`;
    const script = `ln -s /bin/sh gloo; ${rank(0, 1)} ${rank(1, port)} wait`;
    const { seen, sampler } = startJob('sh', '-c', script);
    const hasAll = (all) =>
      namesOf(all)
        .match(/gloo|sleep/g)
        ?.sort()
        .join() === 'gloo,gloo,sleep,sleep';
    await seen(hasAll);
    const found = await new RankFinder(new ReportTotals()).find(sampler.processes, new Set());
    expect((found ?? []).map(({ index }) => index).sort()).toEqual(indexes);
  });

  test('late children and orphans are the job’s, but no bystander is, nor our own script', async () => {
    const script = `sh -c 'sleep 600; :' warpwatch-look & read _; (tail -f /dev/null &); cat; :`;
    const { job, seen } = startJob('sh', '-c', script);
    const bystander = spawn('cat');
    onTestFinished(() => void bystander.kill());
    await seen((all) => all[0].threads[0].sleepsIn === 'read' && namesOf(all) === 'sh');
    job.stdin.write('\n');
    const all = await seen((all) => /cat/.test(namesOf(all)) && /tail/.test(namesOf(all)));
    expect(namesOf(all)).toBe('sh cat tail');
  });

  test.each([
    ['ALRM', true],
    ['EXIT', false],
  ])('a shell with a trap for %s may have set an alarm: %s', async (trap, catchesAlarm) => {
    const { seen } = startJob('bash', '-c', `trap : ${trap}; sleep 600; :`);
    const all = await seen((all) => namesOf(all) === 'bash sleep');
    expect(all).toMatchObject([{ catchesAlarm }, { catchesAlarm: false }]);
  });

  test('a loop of short children is their parent’s work', async () => {
    const { seen } = startJob('sh', '-c', `while :; do awk 'BEGIN { while (i++ < 99999); }'; done`);
    const [{ childrenBusyAt: first }] = await seen(([shell]) => shell.childrenBusyAt);
    const [shell] = await seen(([{ childrenBusyAt }]) => childrenBusyAt > first);
    expect(shell.name).toBe('sh');
  });

  test('a sleep that a stop has restarted is still a sleep, and our debugger’s stop is no evidence', async () => {
    const { job, seen } = startJob('sleep', '600');
    const [before] = await seen(
      ([{ name, threads }]) => name === 'sleep' && threads[0].sleepsIn === 'timer',
    );
    const [rested] = await seen(() => true);
    job.kill('SIGSTOP');
    const [disturbed] = await seen(([{ threads }]) => threads[0].sleepsIn === null, [job.pid]);
    expect(disturbed).toMatchObject({
      pid: before.pid,
      isStopped: false,
      threads: [{ wokeAt: rested.threads[0].wokeAt }],
    });
    await seen(([{ isStopped }]) => isStopped);
    job.kill('SIGCONT');
    await seen(([{ isStopped, threads }]) => !isStopped && threads[0].sleepsIn === 'timer');
  });

  test('nor is the work of a child that lives only while our debugger is there', async () => {
    const script = `read go; awk 'BEGIN { while (1); }' & read go; kill $!; wait; read go`;
    const { job, seen } = startJob('sh', '-c', script);
    await seen(([{ name }]) => name === 'sh');
    await seen(() => true, [job.pid]);
    job.stdin.write('\n');
    let samples = 0;
    await seen((processes) => namesOf(processes) === 'sh awk' && ++samples > 2, [job.pid]);
    job.stdin.write('\n');
    await seen((processes) => namesOf(processes) === 'sh', [job.pid]);
    await seen(() => true, [job.pid]);
    const [shell] = await seen(() => true);
    expect(shell.childrenBusyAt ?? null).toBeNull();
  });

  test('a read that hangs is given up, and holds up no other process’s', async () => {
    const dir = freshDir();
    execFileSync('mkfifo', [join(dir, 'hangs')]);
    const other = spawn('cat', { cwd: dir });
    await once(other, 'spawn');
    onTestFinished(() => (closeSync(openSync(join(dir, 'hangs'), 'r+')), void other.kill()));
    expect(await readWithoutHanging(other.pid, 'cwd/hangs', 9)).toBeNull();
    expect(await readWithoutHanging(other.pid, 'comm', 9)).toBeNull();
    expect(String(await until(() => readWithoutHanging(process.pid, 'stat', 99)))).toContain(
      process.pid,
    );
  });
});
