// Generated from protocol/definitions.js by `npm run generate`. Do not edit.
#pragma once

#include "namespace.hpp"

WARPWATCH_DETAIL_BEGIN

// In device memory, each multiprocessor has a counter and a gate.
inline constexpr unsigned kStripes = 256;

// Each fills a cache sector.
inline constexpr unsigned kSector = 32;

// Apart from the counters, because an atomic evicts its line from L1.
inline constexpr unsigned kGates = 8192;
inline constexpr unsigned kCancelEpoch = 8192;
inline constexpr unsigned kCancelled = 8196;
inline constexpr unsigned kBudget = 8200;

// For Python, whose kernels are handed just one address.
inline constexpr unsigned kMailboxAddress = 16384;
inline constexpr unsigned kMarksAddress = 16392;

// The host's cancel flag, on its way to the gates.
inline constexpr unsigned kRelayReadAt = 16512;
inline constexpr unsigned kRelayCancelled = 16516;

// The cooperative grid that is to stop: its id, plus 1.
inline constexpr unsigned kGridVerdict = 16520;
inline constexpr unsigned kDeviceSize = 16544;

// The mailbox, in mapped memory, has a count for each stripe, then these.
inline constexpr unsigned kCancel = 2048;
inline constexpr unsigned kGridNumber = 2052;
inline constexpr unsigned kMailboxSize = 2056;

// Added to a Python kernel's handle if there is a block map. Triton needs this alignment.
inline constexpr unsigned kMapped = 16;

// A block's byte in the block map.
inline constexpr unsigned kBlockWaiting = 0;
inline constexpr unsigned kBlockRunning = 1;
inline constexpr unsigned kBlockFinished = 2;
inline constexpr unsigned kMaxMappedBlocks = 16777216;

// A multiprocessor publishes its count once in 2^23 cycles: 4 to 8 ms.
inline constexpr unsigned kEpochShift = 23;

// It looks at the cancel flag twice as often.
inline constexpr unsigned kCheckShift = 22;

// After a silence it may publish for each block it holds, so a wave is seen whole.
inline constexpr unsigned kSilentEpochs = 8;
inline constexpr unsigned kBurst = 32;

// A kernel's value has a cell in mapped memory for each sign and exponent of a float.
inline constexpr unsigned kValueCells = 512;
inline constexpr unsigned kLogFormat = 1;

// Every change of the count is written for this long,
inline constexpr double kEveryChangeSeconds = 60;

// and then changes are kept this fraction of the run's age apart.
inline constexpr double kSamplesAnAge = 3600;

// A sample is written this often, even if nothing has changed,
inline constexpr double kHeartbeatSeconds = 0.9;

// or sooner, if the next poll would come after this.
inline constexpr double kLatestHeartbeatSeconds = 0.95;

// Once the count has been still this long, a writer says what is in flight.
inline constexpr double kTellOfFlightSeconds = 2;

// The ranks of a job share this many writes to their logs.
inline constexpr double kJobAppendsASecond = 20000;
inline constexpr const char* kJobSizeVariables[] = {
    "WORLD_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "SLURM_STEP_NUM_TASKS",
};

// A poll this late means that the process or the machine slept.
inline constexpr double kSuspendedSeconds = 1.5;

// In the picture of a block map.
inline constexpr unsigned kMaxCells = 1024;

// The most recently reported names are kept.
inline constexpr unsigned kMaxResults = 256;

// The first are kept, and the latest.
inline constexpr unsigned kMaxNotes = 32;

// Past this many that wait for the disk, only the latest of each kind is kept.
inline constexpr unsigned kMaxQueuedBytes = 262144;

// A card's sensors are read this fraction of the run's age apart,
inline constexpr double kSensorReadingsAnAge = 100;

// within these bounds.
inline constexpr double kLeastSensorSeconds = 5;
inline constexpr double kMostSensorSeconds = 60;

// How many names a run may have values of.
inline constexpr unsigned kMaxValues = 32;

// A name's values are written this fraction of the run's age apart,
inline constexpr double kValuesAnAge = 400;

// and no closer than this. Past four names, both are stretched.
inline constexpr double kLeastValueSeconds = 0.05;

// Its last characters are kept.
inline constexpr unsigned kMaxTraceback = 8000;

// Recorded as they are, in the start line's `env`. The reader works out the job and the rank.
inline constexpr const char* kJobVariables[] = {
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
};

// The range of the user's own limit.
inline constexpr double kShortestLimitSeconds = 1;
inline constexpr double kLongestLimitSeconds = 86400000;

// Pollers and timers keep even a deadlocked process a little busy.
inline constexpr double kBusyCpuShare = 0.05;
inline constexpr double kBusyBytesASecond = 10000;

// CPU time comes in 10 ms ticks, so a shorter interval would take one tick for work.
inline constexpr double kPartsSampleSeconds = 1;

// A job that has stood still this long gets a line,
inline constexpr double kLeastPartsSeconds = 2;

// and more at gaps that grow to this.
inline constexpr double kMostPartsSeconds = 60;

// The longest gap while its count moves.
inline constexpr double kMovingPartsSeconds = 600;

// In an old run, these lines' share of the log.
inline constexpr double kPartsBytesASecond = 40;
inline constexpr unsigned kMaxPartProcesses = 32;
inline constexpr unsigned kMaxPartThreads = 16;
inline constexpr unsigned kMaxPartFrames = 12;

// As "<kind>:<number on x86-64>:<number on ARM64>". A log calls select and epoll "poll".
inline constexpr const char* kSleepingCalls[] = {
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
};

// What stands in place of a secret.
inline constexpr char kMask[] = "***";

// A secret has a name that ends so: in lower case, with "_" first and for each "-" and ".".
inline constexpr const char* kSecretEndings[] = {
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
};

// These name no secret, although they end like one.
inline constexpr const char* kOrdinaryEndings[] = {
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
};

// Nor is one of these a secret, in any case.
inline constexpr const char* kOrdinaryValues[] = {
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
};

// In a header, the secret's first word.
inline constexpr const char* kAuthSchemes[] = {
    "bearer",
    "basic",
    "token",
};

// In an address with no password, a user this long is one.
inline constexpr unsigned kLeastTokenAsUser = 20;

// After "token:" alone, a shorter word is a model's token or a figure.
inline constexpr unsigned kLeastTokenInProse = 12;

// Text that has none of these has no secret.
inline constexpr const char* kSecretHints[] = {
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
};

// How many unfinished blocks a log names.
inline constexpr unsigned kMaxNamedBlocks = 64;

// Past this many phases, only each second's latest is written.
inline constexpr unsigned kUnthrottledPhases = 1000;

// Results, notes and totals may fill this ÷ (age + 10) bytes a second,
inline constexpr double kYoungRemarkBytes = 60000;

// or this many, if that is more. Only the latest of each waits its turn.
inline constexpr double kOldRemarkBytes = 16;

// A value that converges is a sign of life, and waits no longer than this.
inline constexpr double kMostGoalSeconds = 10;

// How often a writer looks for a request from `why`.
inline constexpr double kAskCheckSeconds = 0.25;

// An older sign of its debugger has been left behind.
inline constexpr double kDebuggerSignSeconds = 120;

// Of runs that have ended, in one process.
inline constexpr unsigned kMaxUnfinishedLogs = 4096;

// With this many of those, a new run waits for the writer.
inline constexpr unsigned kBehindLogs = 64;

// The longest such wait.
inline constexpr double kCatchUpSeconds = 0.02;

// How long a slow disk may hold up the exit.
inline constexpr double kLongestExitSeconds = 30;

// A run that ends sooner is written whole, afterwards.
inline constexpr double kYoungSeconds = 0.02;

// How long a shared thread waits for the next run.
inline constexpr double kLingerSeconds = 1;

// A process opens any others for each write.
inline constexpr unsigned kMaxHeldLogs = 16;

// After this long, a job's own bar says how long it has stood still.
inline constexpr double kBarStillSeconds = 3;

// Raise it whenever a message on the socket changes.
inline constexpr unsigned kExecProtocol = 5;

// A job's line and its GPU are sampled once in each such period.
inline constexpr double kTickSeconds = 0.02;

// Tick n falls (n * n * factor % modulus) / modulus into its period.
inline constexpr unsigned kTickModulus = 65521;
inline constexpr unsigned kTickFactor = 40503;

WARPWATCH_DETAIL_END
