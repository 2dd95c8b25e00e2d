"""Generated from protocol/definitions.js by `npm run generate`. Do not edit."""

LOG_FORMAT = 1

# Every change of the count is written for this long,
EVERY_CHANGE_SECONDS = 60

# and then changes are kept this fraction of the run's age apart.
SAMPLES_AN_AGE = 3600

# A sample is written this often, even if nothing has changed,
HEARTBEAT_SECONDS = 0.9

# or sooner, if the next poll would come after this.
LATEST_HEARTBEAT_SECONDS = 0.95

# Once the count has been still this long, a writer says what is in flight.
TELL_OF_FLIGHT_SECONDS = 2

# The ranks of a job share this many writes to their logs.
JOB_APPENDS_A_SECOND = 20000
JOB_SIZE_VARIABLES = (
    "WORLD_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "SLURM_STEP_NUM_TASKS",
)

# A poll this late means that the process or the machine slept.
SUSPENDED_SECONDS = 1.5

# In the picture of a block map.
MAX_CELLS = 1024

# The most recently reported names are kept.
MAX_RESULTS = 256

# The first are kept, and the latest.
MAX_NOTES = 32

# Past this many that wait for the disk, only the latest of each kind is kept.
MAX_QUEUED_BYTES = 262144

# A card's sensors are read this fraction of the run's age apart,
SENSOR_READINGS_AN_AGE = 100

# within these bounds.
LEAST_SENSOR_SECONDS = 5
MOST_SENSOR_SECONDS = 60

# How many names a run may have values of.
MAX_VALUES = 32

# A name's values are written this fraction of the run's age apart,
VALUES_AN_AGE = 400

# and no closer than this. Past four names, both are stretched.
LEAST_VALUE_SECONDS = 0.05

# Its last characters are kept.
MAX_TRACEBACK = 8000

# Recorded as they are, in the start line's `env`. The reader works out the job and the rank.
JOB_VARIABLES = (
    "SLURM_CLUSTER_NAME",
    "SLURM_JOB_ID",
    "SLURM_ARRAY_JOB_ID",
    "SLURM_ARRAY_TASK_ID",
    "SLURM_RESTART_COUNT",
    "SLURM_JOB_END_TIME",
    "SLURM_STEP_ID",
    "SLURM_PROCID",
    "SLURM_STEP_NUM_TASKS",
    "OMPI_COMM_WORLD_RANK",
    "OMPI_COMM_WORLD_SIZE",
    "PMIX_NAMESPACE",
    "PMI_RANK",
    "PMI_SIZE",
    "RANK",
    "WORLD_SIZE",
    "LOCAL_RANK",
    "LOCAL_WORLD_SIZE",
    "NODE_RANK",
    "MASTER_ADDR",
    "MASTER_PORT",
    "TORCHELASTIC_RESTART_COUNT",
)

# The range of the user's own limit.
SHORTEST_LIMIT_SECONDS = 1
LONGEST_LIMIT_SECONDS = 86400000

# Pollers and timers keep even a deadlocked process a little busy.
BUSY_CPU_SHARE = 0.05
BUSY_BYTES_A_SECOND = 10000

# CPU time comes in 10 ms ticks, so a shorter interval would take one tick for work.
PARTS_SAMPLE_SECONDS = 1

# A job that has stood still this long gets a line,
LEAST_PARTS_SECONDS = 2

# and more at gaps that grow to this.
MOST_PARTS_SECONDS = 60

# The longest gap while its count moves.
MOVING_PARTS_SECONDS = 600

# In an old run, these lines' share of the log.
PARTS_BYTES_A_SECOND = 40
MAX_PART_PROCESSES = 32
MAX_PART_THREADS = 16
MAX_PART_FRAMES = 12

# As "<kind>:<number on x86-64>:<number on ARM64>". A log calls select and epoll "poll".
SLEEPING_CALLS = (
    "timer:35:101",
    "timer:230:115",
    "lock:202:98",
    "lock:449:449",
    "lock:65:193",
    "lock:220:192",
    "child:61:260",
    "child:247:95",
    "read:0:63",
    "read:19:65",
    "read:45:207",
    "read:47:212",
    "write:1:64",
    "write:20:66",
    "write:44:206",
    "write:46:211",
    "poll:7:-1",
    "poll:271:73",
    "select:23:-1",
    "select:270:72",
    "epoll:232:-1",
    "epoll:281:22",
    "epoll:441:441",
    "accept:43:202",
    "accept:288:242",
    "connect:42:203",
    "signal:34:-1",
    "signal:130:133",
    "signal:128:137",
    "file-lock:73:32",
    "file-lock:72:25",
)

# What stands in place of a secret.
MASK = "***"

# A secret has a name that ends so: in lower case, with "_" first and for each "-" and ".".
SECRET_ENDINGS = (
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "authorization",
    "cookie",
    "db_pass",
    "mysql_pwd",
    "api_key",
    "apikey",
    "access_key",
    "accesskey",
    "secret_key",
    "secretkey",
    "private_key",
    "privatekey",
    "account_key",
    "accountkey",
    "auth_key",
    "authkey",
    "app_key",
    "encryption_key",
    "license_key",
    "master_key",
    "signing_key",
    "subscription_key",
    "hf_key",
    "wandb_key",
    "openai_key",
    "anthropic_key",
    "gemini_key",
    "mistral_key",
    "groq_key",
    "cohere_key",
    "_notify",
    "webhook",
    "webhook_url",
)

# These name no secret, although they end like one.
ORDINARY_ENDINGS = (
    "_bos_token",
    "_eos_token",
    "_eot_token",
    "_pad_token",
    "_unk_token",
    "_sep_token",
    "_cls_token",
    "_mask_token",
    "_start_token",
    "_end_token",
    "_stop_token",
    "_special_token",
    "_image_token",
    "_class_token",
    "_placeholder_token",
    "_initializer_token",
    "_per_token",
    "_max_token",
    "_min_token",
    "_num_token",
    "_first_token",
    "_last_token",
    "_next_token",
    "_new_token",
    "_no_token",
    "_no_password",
    "_no_notify",
)

# Nor is one of these a secret, in any case.
ORDINARY_VALUES = (
    "true",
    "false",
    "none",
    "null",
    "...",
    "&",
    "&&",
    "|",
    "||",
    "<",
    ">",
    ">>",
    "2>&1",
)

# In a header, the secret's first word.
AUTH_SCHEMES = (
    "bearer",
    "basic",
    "token",
)

# In an address with no password, a user this long is one.
LEAST_TOKEN_AS_USER = 20

# After "token:" alone, a shorter word is a model's token or a figure.
LEAST_TOKEN_IN_PROSE = 12

# Text that has none of these has no secret.
SECRET_HINTS = (
    "://",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "authorization",
    "cookie",
    "pass",
    "pwd",
    "key",
    "notify",
    "webhook",
    "url",
)

# How many unfinished blocks a log names.
MAX_NAMED_BLOCKS = 64

# Past this many phases, only each second's latest is written.
UNTHROTTLED_PHASES = 1000

# Results, notes and totals may fill this ÷ (age + 10) bytes a second,
YOUNG_REMARK_BYTES = 60000

# or this many, if that is more. Only the latest of each waits its turn.
OLD_REMARK_BYTES = 16

# A value that converges is a sign of life, and waits no longer than this.
MOST_GOAL_SECONDS = 10

# How often a writer looks for a request from `why`.
ASK_CHECK_SECONDS = 0.25

# An older sign of its debugger has been left behind.
DEBUGGER_SIGN_SECONDS = 120

# Of runs that have ended, in one process.
MAX_UNFINISHED_LOGS = 4096

# With this many of those, a new run waits for the writer.
BEHIND_LOGS = 64

# The longest such wait.
CATCH_UP_SECONDS = 0.02

# How long a slow disk may hold up the exit.
LONGEST_EXIT_SECONDS = 30

# A run that ends sooner is written whole, afterwards.
YOUNG_SECONDS = 0.02

# How long a shared thread waits for the next run.
LINGER_SECONDS = 1

# A process opens any others for each write.
MAX_HELD_LOGS = 16

# After this long, a job's own bar says how long it has stood still.
BAR_STILL_SECONDS = 3
