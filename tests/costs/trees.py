"""Describes a tree, however uneven, and makes the app that runs it.

    Node((1, Leaf(5)), (99, Leaf()))                    a slow leaf, then 99 quick ones of its type
    Node((1, Node((1_000, Leaf(10)))), (9_000, Leaf()))  a deep branch with many quick siblings
    Node((500, Leaf(1, sigma=1, limit=Limit(concurrency=20))))

Leaves are numbered from the left, and what is random about one depends on its number alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from fanfold import App, Child, Context

QUICK = 0.001


@dataclass(frozen=True)
class Limit:
    """A named limit. Equal ones are one and the same."""

    concurrency: int | None = None
    per_second: float | None = None


@dataclass(frozen=True)
class Leaf:
    """Leaves with the same `name` and `limit` are of one process type."""

    seconds: float = QUICK  # the median
    sigma: float = 0.0  # makes the durations log-normal
    warm_up: float = 0.0  # seconds more for the first of its type in each worker's process
    flaky: float = 0.0  # the share of them whose first attempt fails, at its end
    limit: Limit | None = None
    input_bytes: int = 0
    name: str = "leaf"

    leaves = 1

    def duration(self, number):
        if self.sigma:
            return self.seconds * Random(f"duration {number}").lognormvariate(0, self.sigma)
        # Real leaves differ a little. Equal ones would end in step, and conflict far more.
        return self.seconds * (0.8 + 0.4 * (number * 0.618_034 % 1))

    def fails_once(self, number):
        return self.flaky > 0 and Random(f"failure {number}").random() < self.flaky


class Node:
    """Each group is a count and a `Leaf` or `Node`. Its output is the sum of its leaves' numbers.

    Nodes with the same `name` and `max_concurrency` are of one process type.
    """

    def __init__(self, *groups, max_concurrency=None, name="tree"):
        self.groups = groups
        self.max_concurrency = max_concurrency
        self.name = name
        self.leaves = sum(count * child.leaves for count, child in groups)

    def __repr__(self):
        groups = "".join(f"{group}, " for group in self.groups)
        return f"Node({groups}max_concurrency={self.max_concurrency}, name={self.name!r})"

    def children(self, first=0) -> Iterator[tuple[int, "Leaf | Node"]]:
        """Each with the number of its first leaf."""
        for count, child in self.groups:
            for _ in range(count):
                yield first, child
                first += child.leaves

    def leaf(self, number) -> Leaf:
        for count, child in self.groups:
            if number < count * child.leaves:
                return child if isinstance(child, Leaf) else child.leaf(number % child.leaves)
            number -= count * child.leaves
        raise IndexError(number)

    def shapes(self) -> Iterator["Leaf | Node"]:
        yield self
        for _, child in self.groups:
            yield from [child] if isinstance(child, Leaf) else child.shapes()


def uniform(widths, leaf):
    """A tree with that many children at each level."""
    return Node((widths[0], uniform(widths[1:], leaf))) if widths else leaf


class Forest:
    """An app that runs each of `trees`.

    `sleep` passes time. `memory` gives a set that lasts as long as the worker's process.
    """

    def __init__(self, trees, sleep, memory=set):
        self.app = App("costs")
        self.busy_seconds = 0.0  # in executors, warm-ups and failed attempts included
        self._sleep, self._memory = sleep, memory
        self._all = Node(*((1, tree) for tree in trees))
        self._firsts = {tree: first for first, tree in self._all.children()}
        self._shapes = list(dict.fromkeys(shape for tree in trees for shape in tree.shapes()))
        self._places = {shape: place for place, shape in enumerate(self._shapes)}
        self._limits, self._names = {}, {}
        self._types = [self._type_of(shape) for shape in self._shapes]

    def root(self, tree):
        """The process type and input that start it."""
        place = self._places[tree]
        return self._types[place], [place, self._firsts[tree]]

    def output(self, tree):
        return sum(range(self._firsts[tree], self._firsts[tree] + tree.leaves))

    def _type_of(self, shape):
        is_leaf = isinstance(shape, Leaf)
        identity = is_leaf, shape.name, shape.limit if is_leaf else shape.max_concurrency
        if identity not in self._names:
            taken = shape.name in self.app.types
            self._names[identity] = name = f"{shape.name}{len(self._names) if taken else ''}"
            if is_leaf:
                self.app.process(name, limit=self._limit(shape.limit)).executor(self._execute)
            else:
                node = self.app.process(name, max_concurrency=shape.max_concurrency)
                node.splitter(self._split)
                node.aggregator(lambda outputs: sum(outputs))
        return self._names[identity]

    def _limit(self, limit):
        if limit and limit not in self._limits:
            self._limits[limit] = self.app.limit(f"limit{len(self._limits)}", **vars(limit))
        return self._limits.get(limit)

    def _split(self, given):
        place, first = given
        for number, child in self._shapes[place].children(first):
            place = self._places[child]
            if isinstance(child, Node):
                yield Child(self._types[place], [place, number])
            else:
                padding = "x" * child.input_bytes
                yield Child(self._types[place], [number, padding] if padding else number)

    def _execute(self, given, context: Context):
        number = given[0] if isinstance(given, list) else given
        leaf = self._all.leaf(number)
        if leaf.warm_up and (warm := self._types[self._places[leaf]]) not in self._memory():
            self._work(leaf.warm_up)
            self._memory().add(warm)
        self._work(leaf.duration(number))
        if context.attempt == 1 and leaf.fails_once(number):
            raise OSError("flaky")
        return number

    def _work(self, seconds):
        self._sleep(seconds)
        self.busy_seconds += seconds
