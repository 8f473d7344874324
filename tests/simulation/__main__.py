"""`python -m tests.simulation SEED` replays one seed; `FIRST LAST` runs a range of them."""

from tests.simulation.checks import main, simulate

main(lambda seed: simulate(seed).cloud.bill)
