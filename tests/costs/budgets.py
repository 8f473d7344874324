"""What a run of 1,000 or more leaves with small values may cost."""

WRITE_UNITS_A_QUICK_LEAF = 1.5
DOLLARS_A_MILLION_QUICK = 1.30
DOLLARS_A_MILLION = 4.00  # of any duration up to 10 s
DOLLARS_A_MILLION_LIMITED = 16.00  # under a named limit of up to 20, at once or a second
PARENT_WRITES_A_LEAF = 0.05
HOPS = 6  # in a two-level run of 1,000
SWEEPER_SURCHARGE = 0.20
SECONDS_A_MILLION_QUICK = 8 * 60
SECONDS_TO_OVERTAKE = 10
