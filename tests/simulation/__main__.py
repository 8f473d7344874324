"""`python -m tests.simulation SEED` replays one seed; `FIRST LAST` runs a range of them."""

import sys

from tests.simulation.checks import simulate
from tests.virtual_aws.kernel import Violation

first, last = int(sys.argv[1]), int(sys.argv[-1])
if first == last:
    simulate(first)
    sys.exit()
failed = 0
for seed in range(first, last + 1):
    try:
        simulate(seed)
    except Violation as violation:
        failed += 1
        print(f"seed {seed}: {str(violation)[:300]}", flush=True)
print(f"{last - first + 1 - failed} passed, {failed} failed")
sys.exit(bool(failed))
