// What the C++ SDK, the Python SDK and the TypeScript must agree on. After a change here, run
// `npm run generate`; a test fails while any generated file differs from this one.

/** @typedef {{ name: string, value: number | string | string[], why?: string, real?: boolean }} Constant */

/** @type {(name: string, value: number | string | string[], why?: string) => Constant} */
const constant = (name, value, why) => ({ name, value, why });
/** @type {(name: string, value: number, why?: string) => Constant} */
const real = (name, value, why) => ({ name, value, why, real: true });

const [STRIPES, SECTOR, CACHE_LINE] = [256, 32, 128];
const GATES = STRIPES * SECTOR;
const ADDRESSES = 2 * GATES;
const RELAY = ADDRESSES + CACHE_LINE;
const CANCEL = STRIPES * 8;

/** The memory that a kernel and the poller share. Sizes and offsets are in bytes. */
export const LAYOUT = [
  constant('STRIPES', STRIPES, 'In device memory, each multiprocessor has a counter and a gate.'),
  constant('SECTOR', SECTOR, 'Each fills a cache sector.'),
  constant('GATES', GATES, 'Apart from the counters, because an atomic evicts its line from L1.'),
  constant('CANCEL_EPOCH', GATES),
  constant('CANCELLED', GATES + 4),
  constant('BUDGET', GATES + 8),
  constant('MAILBOX_ADDRESS', ADDRESSES, 'For Python, whose kernels are handed just one address.'),
  constant('MARKS_ADDRESS', ADDRESSES + 8),
  constant('RELAY_READ_AT', RELAY, "The host's cancel flag, on its way to the gates."),
  constant('RELAY_CANCELLED', RELAY + 4),
  constant('GRID_VERDICT', RELAY + 8, 'The cooperative grid that is to stop: its id, plus 1.'),
  constant('DEVICE_SIZE', RELAY + SECTOR),
  constant(
    'CANCEL',
    CANCEL,
    'The mailbox, in mapped memory, has a count for each stripe, then these.',
  ),
  constant('GRID_NUMBER', CANCEL + 4),
  constant('MAILBOX_SIZE', CANCEL + 8),
  constant(
    'MAPPED',
    16,
    "Added to a Python kernel's handle if there is a block map. Triton needs this alignment.",
  ),
  constant('BLOCK_WAITING', 0, "A block's byte in the block map."),
  constant('BLOCK_RUNNING', 1),
  constant('BLOCK_FINISHED', 2),
  constant('MAX_MAPPED_BLOCKS', 1 << 24),
  constant(
    'EPOCH_SHIFT',
    23,
    'A multiprocessor publishes its count once in 2^23 cycles: 4 to 8 ms.',
  ),
  constant('CHECK_SHIFT', 22, 'It looks at the cancel flag twice as often.'),
  constant(
    'SILENT_EPOCHS',
    8,
    'After a silence it may publish for each block it holds, so a wave is seen whole.',
  ),
  constant('BURST', 32),
  constant(
    'VALUE_CELLS',
    512,
    "A kernel's value has a cell in mapped memory for each sign and exponent of a float.",
  ),
];

/** How a run log is written. */
export const LOG = [
  constant('LOG_FORMAT', 1),
  real('EVERY_CHANGE_SECONDS', 60, 'Every change of the count is written for this long,'),
  real('SAMPLES_AN_AGE', 3600, "and then changes are kept this fraction of the run's age apart."),
  real('HEARTBEAT_SECONDS', 0.9, 'A sample is written this often, even if nothing has changed,'),
  real('LATEST_HEARTBEAT_SECONDS', 0.95, 'or sooner, if the next poll would come after this.'),
  real(
    'TELL_OF_FLIGHT_SECONDS',
    2,
    'Once the count has been still this long, a writer says what is in flight.',
  ),
  real('JOB_APPENDS_A_SECOND', 20_000, 'The ranks of a job share this many writes to their logs.'),
  constant('JOB_SIZE_VARIABLES', [
    'WORLD_SIZE',
    'OMPI_COMM_WORLD_SIZE',
    'PMI_SIZE',
    'SLURM_STEP_NUM_TASKS',
  ]),
  real('SUSPENDED_SECONDS', 1.5, 'A poll this late means that the process or the machine slept.'),
  constant('MAX_CELLS', 1024, 'In the picture of a block map.'),
  constant('MAX_RESULTS', 256, 'The most recently reported names are kept.'),
  constant('MAX_NOTES', 32, 'The first are kept, and the latest.'),
  constant(
    'MAX_QUEUED_BYTES',
    1 << 18,
    'Past this many that wait for the disk, only the latest of each kind is kept.',
  ),
  real(
    'SENSOR_READINGS_AN_AGE',
    100,
    "A card's sensors are read this fraction of the run's age apart,",
  ),
  real('LEAST_SENSOR_SECONDS', 5, 'within these bounds.'),
  real('MOST_SENSOR_SECONDS', 60),
  constant('MAX_VALUES', 32, 'How many names a run may have values of.'),
  real('VALUES_AN_AGE', 400, "A name's values are written this fraction of the run's age apart,"),
  real(
    'LEAST_VALUE_SECONDS',
    0.05,
    'and no closer than this. Past four names, both are stretched.',
  ),
  constant('MAX_TRACEBACK', 8000, 'Its last characters are kept.'),
  constant(
    'JOB_VARIABLES',
    [
      'SLURM_CLUSTER_NAME',
      'SLURM_JOB_ID',
      'SLURM_ARRAY_JOB_ID',
      'SLURM_ARRAY_TASK_ID',
      'SLURM_RESTART_COUNT',
      'SLURM_JOB_END_TIME',
      'SLURM_STEP_ID',
      'SLURM_PROCID',
      'SLURM_STEP_NUM_TASKS',
      'OMPI_COMM_WORLD_RANK',
      'OMPI_COMM_WORLD_SIZE',
      'PMIX_NAMESPACE',
      'PMI_RANK',
      'PMI_SIZE',
      'RANK',
      'WORLD_SIZE',
      'LOCAL_RANK',
      'LOCAL_WORLD_SIZE',
      'NODE_RANK',
      'MASTER_ADDR',
      'MASTER_PORT',
      'TORCHELASTIC_RESTART_COUNT',
    ],
    "Recorded as they are, in the start line's `env`. The reader works out the job and the rank.",
  ),
  real('SHORTEST_LIMIT_SECONDS', 1, "The range of the user's own limit."),
  real('LONGEST_LIMIT_SECONDS', 86_400_000),
];

/** How writers sample a job's processes and threads, and when they log a `parts` line. */
export const PARTS = [
  real('BUSY_CPU_SHARE', 0.05, 'Pollers and timers keep even a deadlocked process a little busy.'),
  real('BUSY_BYTES_A_SECOND', 10_000),
  real(
    'PARTS_SAMPLE_SECONDS',
    1,
    'CPU time comes in 10 ms ticks, so a shorter interval would take one tick for work.',
  ),
  real('LEAST_PARTS_SECONDS', 2, 'A job that has stood still this long gets a line,'),
  real('MOST_PARTS_SECONDS', 60, 'and more at gaps that grow to this.'),
  real('MOVING_PARTS_SECONDS', 600, 'The longest gap while its count moves.'),
  real('PARTS_BYTES_A_SECOND', 40, "In an old run, these lines' share of the log."),
  constant('MAX_PART_PROCESSES', 32),
  constant('MAX_PART_THREADS', 16),
  constant('MAX_PART_FRAMES', 12),
];

/** The system calls that a thread can sleep in. */
export const SYSTEM_CALLS = [
  constant(
    'SLEEPING_CALLS',
    Object.entries({
      timer: { nanosleep: [35, 101], clock_nanosleep: [230, 115] },
      lock: { futex: [202, 98], futex_waitv: [449, 449], semop: [65, 193], semtimedop: [220, 192] },
      child: { wait4: [61, 260], waitid: [247, 95] },
      read: { read: [0, 63], readv: [19, 65], recvfrom: [45, 207], recvmsg: [47, 212] },
      write: { write: [1, 64], writev: [20, 66], sendto: [44, 206], sendmsg: [46, 211] },
      poll: { poll: [7, -1], ppoll: [271, 73] },
      select: { select: [23, -1], pselect6: [270, 72] },
      epoll: { epoll_wait: [232, -1], epoll_pwait: [281, 22], epoll_pwait2: [441, 441] },
      accept: { accept: [43, 202], accept4: [288, 242] },
      connect: { connect: [42, 203] },
      signal: { pause: [34, -1], rt_sigsuspend: [130, 133], rt_sigtimedwait: [128, 137] },
      'file-lock': { flock: [73, 32], fcntl: [72, 25] },
    }).flatMap(([kind, calls]) => Object.values(calls).map((ids) => `${kind}:${ids.join(':')}`)),
    'As "<kind>:<number on x86-64>:<number on ARM64>". A log calls select and epoll "poll".',
  ),
];

/** @param {string} text */
const words = (text) => text.trim().split(/\s+/);

const SECRET_ENDINGS = words(`
  token secret password passwd passphrase authorization cookie db_pass mysql_pwd
  api_key apikey access_key accesskey secret_key secretkey private_key privatekey
  account_key accountkey auth_key authkey app_key encryption_key license_key master_key
  signing_key subscription_key hf_key wandb_key
  openai_key anthropic_key gemini_key mistral_key groq_key cohere_key
  _notify webhook webhook_url`);

/** Which values are secrets. docs/safety.md has the forms in which a value follows its name. */
export const SECRETS = [
  constant('MASK', '***', 'What stands in place of a secret.'),
  constant(
    'SECRET_ENDINGS',
    SECRET_ENDINGS,
    'A secret has a name that ends so: in lower case, with "_" first and for each "-" and ".".',
  ),
  constant(
    'ORDINARY_ENDINGS',
    [
      ...words(`
        bos eos eot pad unk sep cls mask start end stop special image class placeholder initializer
        per max min num first last next new no`).map((word) => `_${word}_token`),
      '_no_password',
      '_no_notify',
    ],
    'These name no secret, although they end like one.',
  ),
  constant(
    'ORDINARY_VALUES',
    words('true false none null ... & && | || < > >> 2>&1'),
    'Nor is one of these a secret, in any case.',
  ),
  constant('AUTH_SCHEMES', words('bearer basic token'), "In a header, the secret's first word."),
  constant('LEAST_TOKEN_AS_USER', 20, 'In an address with no password, a user this long is one.'),
  constant(
    'LEAST_TOKEN_IN_PROSE',
    12,
    'After "token:" alone, a shorter word is a model\'s token or a figure.',
  ),
  constant(
    'SECRET_HINTS',
    ['://', ...new Set(SECRET_ENDINGS.map((ending) => ending.replace(/.*_|.*(?=key$)/, '')))],
    'Text that has none of these has no secret.',
  ),
];

/** What only the two SDKs share. */
export const SDK = [
  constant('MAX_NAMED_BLOCKS', 64, 'How many unfinished blocks a log names.'),
  constant(
    'UNTHROTTLED_PHASES',
    1000,
    "Past this many phases, only each second's latest is written.",
  ),
  real(
    'YOUNG_REMARK_BYTES',
    60_000,
    'Results, notes and totals may fill this ÷ (age + 10) bytes a second,',
  ),
  real(
    'OLD_REMARK_BYTES',
    16,
    'or this many, if that is more. Only the latest of each waits its turn.',
  ),
  real(
    'MOST_GOAL_SECONDS',
    10,
    'A value that converges is a sign of life, and waits no longer than this.',
  ),
  real('ASK_CHECK_SECONDS', 0.25, 'How often a writer looks for a request from `why`.'),
  real('DEBUGGER_SIGN_SECONDS', 120, 'An older sign of its debugger has been left behind.'),
  constant('MAX_UNFINISHED_LOGS', 4096, 'Of runs that have ended, in one process.'),
  constant('BEHIND_LOGS', 64, 'With this many of those, a new run waits for the writer.'),
  real('CATCH_UP_SECONDS', 0.02, 'The longest such wait.'),
  real('LONGEST_EXIT_SECONDS', 30, 'How long a slow disk may hold up the exit.'),
  real('YOUNG_SECONDS', 0.02, 'A run that ends sooner is written whole, afterwards.'),
  real('LINGER_SECONDS', 1, 'How long a shared thread waits for the next run.'),
  constant('MAX_HELD_LOGS', 16, 'A process opens any others for each write.'),
  real(
    'BAR_STILL_SECONDS',
    3,
    "After this long, a job's own bar says how long it has stood still.",
  ),
];

/** Between `warpwatch exec` and the library that it puts in a program. */
export const EXEC = [
  constant('EXEC_PROTOCOL', 5, 'Raise it whenever a message on the socket changes.'),
  real('TICK_SECONDS', 0.02, "A job's line and its GPU are sampled once in each such period."),
  constant(
    'TICK_MODULUS',
    65521,
    'Tick n falls (n * n * factor % modulus) / modulus into its period.',
  ),
  constant('TICK_FACTOR', 40503),
];
