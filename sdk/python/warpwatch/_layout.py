"""Generated from protocol/definitions.js by `npm run generate`. Do not edit."""

# In device memory, each multiprocessor has a counter and a gate.
STRIPES = 256

# Each fills a cache sector.
SECTOR = 32

# Apart from the counters, because an atomic evicts its line from L1.
GATES = 8192
CANCEL_EPOCH = 8192
CANCELLED = 8196
BUDGET = 8200

# For Python, whose kernels are handed just one address.
MAILBOX_ADDRESS = 16384
MARKS_ADDRESS = 16392

# The host's cancel flag, on its way to the gates.
RELAY_READ_AT = 16512
RELAY_CANCELLED = 16516

# The cooperative grid that is to stop: its id, plus 1.
GRID_VERDICT = 16520
DEVICE_SIZE = 16544

# The mailbox, in mapped memory, has a count for each stripe, then these.
CANCEL = 2048
GRID_NUMBER = 2052
MAILBOX_SIZE = 2056

# Added to a Python kernel's handle if there is a block map. Triton needs this alignment.
MAPPED = 16

# A block's byte in the block map.
BLOCK_WAITING = 0
BLOCK_RUNNING = 1
BLOCK_FINISHED = 2
MAX_MAPPED_BLOCKS = 16777216

# A multiprocessor publishes its count once in 2^23 cycles: 4 to 8 ms.
EPOCH_SHIFT = 23

# It looks at the cancel flag twice as often.
CHECK_SHIFT = 22

# After a silence it may publish for each block it holds, so a wave is seen whole.
SILENT_EPOCHS = 8
BURST = 32

# A kernel's value has a cell in mapped memory for each sign and exponent of a float.
VALUE_CELLS = 512
