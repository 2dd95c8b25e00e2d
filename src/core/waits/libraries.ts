/** What well-known libraries and programs are for, by their frames and their names. */
import type { PythonFrame } from '../log/parts-schema.ts';
import type { Thread, Wait, Work } from './model.ts';
import { isOwnFile } from './own-code.ts';

const nameOf = ({ file, function: name }: PythonFrame): string =>
  `/${file.replaceAll('\\', '/')}:${name}`;

const isIn = (pattern: RegExp, frame: PythonFrame | undefined): boolean =>
  !!frame && !frame.isOwn && pattern.test(nameOf(frame));

const WORKER_ENTRY =
  /\/multiprocessing\/(process\.py:(run|_bootstrap)|popen_fork\.py:_launch|pool\.py:worker)$|:(_worker_loop|_process_worker)$|\/(resource_tracker|forkserver)\.py:main$/;

/** A forked worker's stack goes on into its parent's, and a spawned one's into a library's `python -c`. */
function framesSinceFork(frames: PythonFrame[]): PythonFrame[] {
  const entry = frames.findIndex((frame) => isIn(WORKER_ENTRY, frame));
  return entry < 0 ? frames : frames.slice(0, entry + 1);
}

export const ownFrameOf = (frames: PythonFrame[]): PythonFrame | null =>
  framesSinceFork(frames).find(({ isOwn }) => isOwn) ?? null;

/** The libraries' frames inside the user's innermost line. */
function calledFrames(frames: PythonFrame[]): PythonFrame[] {
  const stack = framesSinceFork(frames);
  const own = stack.findIndex(({ isOwn }) => isOwn);
  return own < 0 ? stack : stack.slice(0, own);
}

export const calls = (pattern: RegExp, frames: PythonFrame[]): boolean =>
  calledFrames(frames).some((frame) => isIn(pattern, frame));

/** Also outside the user's innermost line, as where a library has called the user's code. */
export const passesThrough = (pattern: RegExp, frames: PythonFrame[]): boolean =>
  framesSinceFork(frames).some((frame) => isIn(pattern, frame));

export const isWorkerProcess = (frames: PythonFrame[]): boolean =>
  frames.some((frame) => isIn(WORKER_ENTRY, frame));

const WORK: [Work, RegExp][] = [
  [
    'compiling',
    /\/torch\/(_dynamo\/(convert_frame|symbolic_convert|output_graph)|_inductor\/(compile_fx|codecache|async_compile|graph|scheduler|select_algorithm|compile_worker|codegen)|utils\/cpp_extension)|\/(triton|cupy\/cuda|jax\/_src|numba\/core)\/compiler|\/triton\/runtime\/autotuner\.py:_bench/,
  ],
  [
    'saving',
    /\/torch\/serialization\.py:_?save|\/torch\/distributed\/checkpoint\/state_dict_saver|\/(safetensors|orbax|numpy\/lib)\/.*:_?save|:(_?save_checkpoint|save_pretrained|save_to_disk)$|\/joblib\/numpy_pickle\.py:dump/,
  ],
  [
    'downloading',
    /\/huggingface_hub\/(file_download|_snapshot_download)|:(urlretrieve|download_url(_to_file)?|download_file(obj)?)$|\/(http\/client|urllib3\/response)\.py:(_safe_)?read/,
  ],
];

const WORKING_PROGRAMS: [Work, RegExp][] = [
  [
    'compiling',
    /^(nvcc|cicc|ptxas|nvlink|cudafe\+\+|cc1(plus)?|g?cc|[cg]\+\+|clang.*|ld(\..+)?|ninja|rustc)$/,
  ],
  ['downloading', /^(curl|wget|aria2c|git-lfs|git-remote-http.*)$/],
];

export const IMPORT = /<frozen importlib/;

/** To import a compiler is not to compile, so the frames inside an import do not count. */
export function workByFrames(frames: PythonFrame[]): Work | undefined {
  const called = calledFrames(frames);
  const outside = called.slice(called.findLastIndex((frame) => isIn(IMPORT, frame)) + 1);
  return WORK.find(([, pattern]) => outside.some((frame) => isIn(pattern, frame)))?.[0];
}

/** The name of a thread's work, where its frames or its program give one. */
export const namedWork = ({ process, thread }: Thread): Work | undefined =>
  workByFrames(thread.frames) ??
  WORKING_PROGRAMS.find(([, pattern]) => pattern.test(process.name))?.[0];

const RANKS = /\/torch\/distributed\/(distributed_c10d|rendezvous)\.py/;
/** A backward pass waits for the gradients of the other ranks. */
const BACKWARD = /\/torch\/(autograd\/(graph|__init__)|nn\/parallel\/distributed)\.py/;
const WORKERS =
  /\/multiprocessing\/(queues|pool|connection)\.py|\/concurrent\/futures\/|\/queue\.py|\/joblib\/parallel\.py:_?retrieve$/;
const RECEIVES = /\/multiprocessing\/(connection\.py:(_recv|wait)|queues\.py:get)$/;
const FILE_LOCKS = /\/filelock\/|\/file_baton\.py/;
const PROMPTS = /\/(prompt_toolkit|_pyrepl)\/|\/getpass\.py|:_input_request$/;
const NOTEBOOK = /\/ipykernel\/kernelapp\.py/;
const EVENT_LOOP = /\/asyncio\/(base_events|runners)\.py/;
const SERVERS =
  /\/(gunicorn|uvicorn|hypercorn|werkzeug|waitress|gradio|streamlit)\/|:(serve_forever|wait_for_termination)$/;
const THREADING = /\/threading\.py:/;

/** A wait that the frames name better than the system call does. */
export function namedWait(frames: PythonFrame[]): Wait | undefined {
  if (isIn(RANKS, frames[0])) return 'ranks';
  if (calls(FILE_LOCKS, frames)) return 'file-lock';
  if (calls(PROMPTS, frames) || (isInEventLoop(frames) && calls(NOTEBOOK, frames))) return 'input';
  return undefined;
}

/** In a rank: whether a wait at these frames is one for the others. */
export const awaitsRanksByFrames = ([frame]: PythonFrame[]): boolean =>
  isIn(RANKS, frame) || isIn(BACKWARD, frame);

/** For where Linux does not say what a thread sleeps in. */
export function waitByFrames({ process, thread: { frames } }: Thread): Wait | undefined {
  if (usesWorkers(frames)) return 'worker';
  if (process.listens && (calls(SERVERS, frames) || isInEventLoop(frames))) return 'request';
  if (isIn(/\/socket\.py:accept$/, frames[0])) return 'request';
  if (isInSocketCall(frames)) return 'connection';
  if (runsCommand(frames)) return 'child';
  return isIn(THREADING, frames[0]) ? 'lock' : undefined;
}

export const isInSocketCall = (frames: PythonFrame[]): boolean =>
  isIn(/\/(socket|ssl)\.py:/, frames[0]);

export const runsCommand = (frames: PythonFrame[]): boolean => calls(/\/subprocess\.py:/, frames);

export const usesWorkers = (frames: PythonFrame[]): boolean => calls(WORKERS, frames);

/** It waits to be sent something. A manager's proxy waits for an answer to its own call instead. */
export const awaitsMessage = (frames: PythonFrame[]): boolean =>
  calls(RECEIVES, frames) && !calls(/\/multiprocessing\/managers\.py/, frames);

/** The user's function is the whole process, and not one task of a pool's or a loader's worker. */
export const isOwnWorker = (frames: PythonFrame[]): boolean =>
  isIn(/\/multiprocessing\/process\.py:run$/, framesSinceFork(frames).at(-1));

export const isInEventLoop = (frames: PythonFrame[]): boolean =>
  frames.slice(0, 2).some((frame) => isIn(EVENT_LOOP, frame));

/** In `Event.wait`, `Condition.wait` or `join`, called by the user's own code or by a `Timer`. */
export function isInPlainWait(frames: PythonFrame[]): boolean {
  const called = calledFrames(frames);
  return called.length > 0 && called.every((frame) => isIn(THREADING, frame));
}

export const isInServer = (frames: PythonFrame[]): boolean => calls(SERVERS, frames);

/** A worker process between two tasks. */
export const isBetweenTasks = (frames: PythonFrame[]): boolean =>
  usesWorkers(frames) && calls(WORKER_ENTRY, frames);

const HELPERS =
  /\/(wandb|tensorboardX?|mlflow|comet_ml|clearml|neptune|codecarbon|sentry_sdk|prometheus_client|debugpy)\/|\/tqdm\/_monitor|\/distributed\/profile\.py|\/resource_tracker\.py/;
const HELPER_PROGRAMS = /^(nvidia-smi|wandb.*|gpu_stats|tensorboard|torch_shm_manag.*)$/;

/** It only reports on the job, or tidies up after it. */
export const isKnownHelper = ({ process, thread: { frames } }: Thread): boolean =>
  HELPER_PROGRAMS.test(process.name) || (!ownFrameOf(frames) && calls(HELPERS, frames));

export const callsHelper = ({ thread: { frames } }: Thread): boolean => calls(HELPERS, frames);

const SENDS_ELSEWHERE =
  /^(srun|sbatch|salloc|qsub|bsub|jsrun|aprun|ssh|sudo|su|docker|podman|kubectl|apptainer|singularity|enroot)$/;

/** Whether the program of this name starts work in another machine, container or account. */
export const sendsElsewhere = (name: string): boolean => SENDS_ELSEWHERE.test(name);

/** The CUDA driver's own. One of them wakes ten times a second. */
export const isDriversThread = ({ thread }: Thread): boolean =>
  /^cuda(-EvtHandlr|[\da-f]{11})$/.test(thread.name ?? '');

/** These call CUDA only for a backward pass that another thread has begun, or to pin memory. */
export const isTorchsThread = ({ thread }: Thread): boolean =>
  /^pt_(autograd_\d+|data_pin)$/.test(thread.name ?? '');

/** These libraries' threads listen for other ranks, not for requests. */
export const hasRankThreads = ({ threads }: { threads: { name: string | null }[] }): boolean =>
  threads.some(({ name }) => /nccl|gloo|tcpstore/i.test(name ?? ''));

/** The innermost of the user's own lines in a Python traceback. */
export function raisedAt(traceback: string | null): PythonFrame | null {
  const found = [
    ...(traceback ?? '').matchAll(/^ {2}File "(.+)", line (\d+), in (.+)$/gm),
  ].findLast(([, file = '']) => isOwnFile(file) || /^<(string|stdin)>|^<ipython/.test(file));
  const [, file, line, name = ''] = found ?? [];
  return file ? { file, line: Number(line), function: name, isOwn: true } : null;
}

/** The last exception in a Python traceback, in one line. A launcher's may begin with a row of "=". */
export function exceptionIn(traceback: string): string {
  const lines = [...traceback.matchAll(/^ .*\n(\S.*)/gm)].map(([, line = '']) => line.trim());
  return lines.findLast((line) => /^[A-Za-z_][\w.<>]*(:|$)/.test(line))?.replace(/:$/, '') ?? '';
}
