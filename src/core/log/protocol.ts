// Generated from protocol/definitions.js by `npm run generate`. Do not edit.
export const LOG_FORMAT = 1;

// Every change of the count is written for this long,
export const EVERY_CHANGE_SECONDS = 60;

// and then changes are kept this fraction of the run's age apart.
export const SAMPLES_AN_AGE = 3600;

// A sample is written this often, even if nothing has changed,
export const HEARTBEAT_SECONDS = 0.9;

// or sooner, if the next poll would come after this.
export const LATEST_HEARTBEAT_SECONDS = 0.95;

// Once the count has been still this long, a writer says what is in flight.
export const TELL_OF_FLIGHT_SECONDS = 2;

// The ranks of a job share this many writes to their logs.
export const JOB_APPENDS_A_SECOND = 20000;
export const JOB_SIZE_VARIABLES = [
  'WORLD_SIZE',
  'OMPI_COMM_WORLD_SIZE',
  'PMI_SIZE',
  'SLURM_STEP_NUM_TASKS',
];

// A poll this late means that the process or the machine slept.
export const SUSPENDED_SECONDS = 1.5;

// In the picture of a block map.
export const MAX_CELLS = 1024;

// The most recently reported names are kept.
export const MAX_RESULTS = 256;

// The first are kept, and the latest.
export const MAX_NOTES = 32;

// Past this many that wait for the disk, only the latest of each kind is kept.
export const MAX_QUEUED_BYTES = 262144;

// A card's sensors are read this fraction of the run's age apart,
export const SENSOR_READINGS_AN_AGE = 100;

// within these bounds.
export const LEAST_SENSOR_SECONDS = 5;
export const MOST_SENSOR_SECONDS = 60;

// How many names a run may have values of.
export const MAX_VALUES = 32;

// A name's values are written this fraction of the run's age apart,
export const VALUES_AN_AGE = 400;

// and no closer than this. Past four names, both are stretched.
export const LEAST_VALUE_SECONDS = 0.05;

// Its last characters are kept.
export const MAX_TRACEBACK = 8000;

// Recorded as they are, in the start line's `env`. The reader works out the job and the rank.
export const JOB_VARIABLES = [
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
];

// The range of the user's own limit.
export const SHORTEST_LIMIT_SECONDS = 1;
export const LONGEST_LIMIT_SECONDS = 86400000;

// Pollers and timers keep even a deadlocked process a little busy.
export const BUSY_CPU_SHARE = 0.05;
export const BUSY_BYTES_A_SECOND = 10000;

// CPU time comes in 10 ms ticks, so a shorter interval would take one tick for work.
export const PARTS_SAMPLE_SECONDS = 1;

// A job that has stood still this long gets a line,
export const LEAST_PARTS_SECONDS = 2;

// and more at gaps that grow to this.
export const MOST_PARTS_SECONDS = 60;

// The longest gap while its count moves.
export const MOVING_PARTS_SECONDS = 600;

// In an old run, these lines' share of the log.
export const PARTS_BYTES_A_SECOND = 40;
export const MAX_PART_PROCESSES = 32;
export const MAX_PART_THREADS = 16;
export const MAX_PART_FRAMES = 12;

// As "<kind>:<number on x86-64>:<number on ARM64>". A log calls select and epoll "poll".
export const SLEEPING_CALLS = [
  'timer:35:101',
  'timer:230:115',
  'lock:202:98',
  'lock:449:449',
  'lock:65:193',
  'lock:220:192',
  'child:61:260',
  'child:247:95',
  'read:0:63',
  'read:19:65',
  'read:45:207',
  'read:47:212',
  'write:1:64',
  'write:20:66',
  'write:44:206',
  'write:46:211',
  'poll:7:-1',
  'poll:271:73',
  'select:23:-1',
  'select:270:72',
  'epoll:232:-1',
  'epoll:281:22',
  'epoll:441:441',
  'accept:43:202',
  'accept:288:242',
  'connect:42:203',
  'signal:34:-1',
  'signal:130:133',
  'signal:128:137',
  'file-lock:73:32',
  'file-lock:72:25',
];

// What stands in place of a secret.
export const MASK = '***';

// A secret has a name that ends so: in lower case, with "_" first and for each "-" and ".".
export const SECRET_ENDINGS = [
  'token',
  'secret',
  'password',
  'passwd',
  'passphrase',
  'authorization',
  'cookie',
  'db_pass',
  'mysql_pwd',
  'api_key',
  'apikey',
  'access_key',
  'accesskey',
  'secret_key',
  'secretkey',
  'private_key',
  'privatekey',
  'account_key',
  'accountkey',
  'auth_key',
  'authkey',
  'app_key',
  'encryption_key',
  'license_key',
  'master_key',
  'signing_key',
  'subscription_key',
  'hf_key',
  'wandb_key',
  'openai_key',
  'anthropic_key',
  'gemini_key',
  'mistral_key',
  'groq_key',
  'cohere_key',
  '_notify',
  'webhook',
  'webhook_url',
];

// These name no secret, although they end like one.
export const ORDINARY_ENDINGS = [
  '_bos_token',
  '_eos_token',
  '_eot_token',
  '_pad_token',
  '_unk_token',
  '_sep_token',
  '_cls_token',
  '_mask_token',
  '_start_token',
  '_end_token',
  '_stop_token',
  '_special_token',
  '_image_token',
  '_class_token',
  '_placeholder_token',
  '_initializer_token',
  '_per_token',
  '_max_token',
  '_min_token',
  '_num_token',
  '_first_token',
  '_last_token',
  '_next_token',
  '_new_token',
  '_no_token',
  '_no_password',
  '_no_notify',
];

// Nor is one of these a secret, in any case.
export const ORDINARY_VALUES = [
  'true',
  'false',
  'none',
  'null',
  '...',
  '&',
  '&&',
  '|',
  '||',
  '<',
  '>',
  '>>',
  '2>&1',
];

// In a header, the secret's first word.
export const AUTH_SCHEMES = [
  'bearer',
  'basic',
  'token',
];

// In an address with no password, a user this long is one.
export const LEAST_TOKEN_AS_USER = 20;

// After "token:" alone, a shorter word is a model's token or a figure.
export const LEAST_TOKEN_IN_PROSE = 12;

// Text that has none of these has no secret.
export const SECRET_HINTS = [
  '://',
  'token',
  'secret',
  'password',
  'passwd',
  'passphrase',
  'authorization',
  'cookie',
  'pass',
  'pwd',
  'key',
  'notify',
  'webhook',
  'url',
];

// Raise it whenever a message on the socket changes.
export const EXEC_PROTOCOL = 5;

// A job's line and its GPU are sampled once in each such period.
export const TICK_SECONDS = 0.02;

// Tick n falls (n * n * factor % modulus) / modulus into its period.
export const TICK_MODULUS = 65521;
export const TICK_FACTOR = 40503;
