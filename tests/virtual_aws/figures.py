"""Every number that the model takes on trust."""

# AWS publishes these.
PARTITIONS = 4  # of a new on-demand table, or index, which the model never lets split
PARTITION_WRITE_UNITS = 1_000  # a second
PARTITION_READ_UNITS = 3_000
STREAM_POLL = 0.25
MAPPING_START = 5  # invocations at once
MAPPING_RAMP = 300 / 60  # more of them each second, while messages wait
MAPPING_CEILING = 1_250
IDLE_RECEIVES_A_SECOND = MAPPING_START / 20  # each poller's long poll lasts 20 s
WHOLE_CORE_MB = 1_769  # a Lambda with less memory gets that share of a core
LONGEST_SDK_BACKOFF = 20.0
LONGEST_DELAY = 900  # of a message
LARGEST_ITEM = 400 * 1_024

# These are assumed, in seconds. A pair is a range from which each is drawn.
READ = (0.002, 0.006)
WRITE = (0.004, 0.010)
OTHER_CALL = (0.008, 0.020)
QUEUE_TRANSIT = (0.005, 0.030)
INVOKE = (0.010, 0.030)  # a mapping's receive and invoke, outside the billed time
COLD_START = 0.8
WORKER_COLD_START = 1.5  # it also starts the process that loads the app
METRIC_LAG = 120.0
# And these on a whole core.
CALL_CPU = 0.001
KB_CPU = 0.000_1  # to encode or decode an item
SIGNAL_CPU = 0.000_04  # for a child, a result or an output to pass between worker and supervisor
