"""Random uneven trees stay within a fixed factor of their ideal time and write units.

The ideal knows each leaf in advance. It gives a row only to what must have one, loses no time to
finding that out, and always has the slots that it needs. A page that begins with two slow leaves
is taken for slow, so a small tree that does so and is otherwise quick can cost more.
"""

from math import ceil, sqrt
from random import Random

import pytest

from fanfold.core.pages import PAGE_SIZE
from fanfold.costs.prices import Charge
from tests.costs.scenarios import run_tree
from tests.costs.trees import Leaf, Node
from tests.virtual_aws import figures

TIME_FACTOR = 2.5
COST_FACTOR = 3.0

# What even runs take on a cold deployment, in seconds and in write units.
_COLD_SECONDS = 4.0
_LEVEL_SECONDS = 1.3  # to split, lend, start, report and aggregate
_SECONDS_A_CHILD = 0.000_4  # of the splitter and the aggregator
_RETRY_SECONDS = 1.5
_PARENT_UNITS = 10
_PAGE_UNITS = 7
_LEAF_UNITS = 0.06
_ROW_UNITS = 3  # also for a range, of which a second of leaves needs one


def random_leaf(rng):
    seconds = rng.choice([0.001, 0.001, 0.02, 0.2, 2, 10])
    return Leaf(
        seconds,
        sigma=rng.choice([0, 0.5, 1]),
        warm_up=rng.choice([0, 0, 1]),
        flaky=rng.choice([0, 0, 0.02]),
        name=rng.choice(["leaf", "other"]),
    )


def random_tree(rng, depth=3):
    groups = []
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.5:
            groups.append((rng.choice([1, 1, 2]), random_tree(rng, depth - 1)))
        else:
            leaf = random_leaf(rng)
            counts = [1, 30, 300, 3_000] if leaf == Leaf(name=leaf.name) else [1, 3, 30, 120]
            groups.append((rng.choice(counts), leaf))
    return Node(*groups)


def longest_path(shape, number=0):
    if isinstance(shape, Leaf):
        retry = _RETRY_SECONDS + shape.duration(number) if shape.fails_once(number) else 0
        return shape.warm_up + shape.duration(number) + retry
    paths = [longest_path(child, first) for first, child in shape.children(number)]
    return _LEVEL_SECONDS + _SECONDS_A_CHILD * len(paths) + max(paths)


def ideal_units(shape, number=0):
    if isinstance(shape, Leaf):
        rows = min(1, shape.duration(number)) + 2 * shape.fails_once(number)
        return _LEAF_UNITS + _ROW_UNITS * rows
    units = [ideal_units(child, first) for first, child in shape.children(number)]
    return _PARENT_UNITS + _PAGE_UNITS * ceil(len(units) / PAGE_SIZE) + sum(units)


def factors(seed):
    tree = random_tree(Random(seed))
    run = run_tree(tree, seed=seed)
    work = sum(tree.leaf(number).duration(number) for number in range(tree.leaves))
    # Lambda adds workers at a steady rate, so the work done grows with the square of the time.
    ramp = sqrt(2 * work / figures.MAPPING_RAMP)
    ideal_seconds = _COLD_SECONDS + max(longest_path(tree), ramp)
    return run.seconds / ideal_seconds, run.meter.used[Charge.WRITE_UNITS] / ideal_units(tree)


@pytest.mark.parametrize("seed", range(24))
def test_a_random_tree_stays_near_its_ideal(seed):
    time, cost = factors(seed)
    assert time <= TIME_FACTOR
    assert cost <= COST_FACTOR
