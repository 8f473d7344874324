"""A run of quick leaves on moto and locally, with counts that no load on the machine can change."""

from itertools import count
from unittest.mock import patch

from fanfold.adapters.clock import ShiftedClock
from fanfold.adapters.local.home import LocalHome
from fanfold.costs.estimate import metered
from fanfold.emulation import MotoHome
from fanfold.emulation.moto_server import tapped
from fanfold.engine.queries import tree as querie_tree
from fanfold.engine.runs import commands
from fanfold.sdk.inline import InlineRunner
from tests.costs.scenarios import Figures
from tests.costs.trace import Trace
from tests.costs.trees import Forest, Leaf, uniform


class StillClock(ShiftedClock):
    """It moves only by being read, so a leaf is quick however long it waits for a core."""

    def __init__(self):
        super().__init__()
        self._origin = super().now()
        self._readings = count()

    def now(self):
        return self._origin + self.shift + next(self._readings) * 1e-5


def on_moto(leaves, stream_batch_size=None, input_bytes=0):
    tree, forest = _quick(leaves, input_bytes)
    app, trace = forest.app, Trace()
    with MotoHome(app, clock=StillClock(), stream_batch_size=stream_batch_size) as home:
        invoke = home.lambdas.invoke

        def traced(name, event, instance=None):
            with trace.handling(event):
                return invoke(name, event, instance)

        with tapped(home.clients, trace.saw), patch.object(home.lambdas, "invoke", traced):
            return _run(home, forest, tree, trace)


def locally(leaves, input_bytes=0):
    tree, forest = _quick(leaves, input_bytes)
    app, clock = forest.app, StillClock()
    with LocalHome(app.manifest(), [InlineRunner(app, clock.now)], clock=clock) as home:
        return _run(home, forest, tree, Trace())


def _quick(leaves, input_bytes):
    tree = uniform([leaves], Leaf(input_bytes=input_bytes))
    return tree, Forest([tree], sleep=lambda _: None)


def _run(home, forest, tree, trace):
    with metered(home) as meter:
        run = commands.start(home.engine, "default", *forest.root(tree))
        home.drain()
    assert querie_tree.process(home.engine, "default", run.id).output == forest.output(tree)
    assert not meter.unpriced
    return Figures(tree.leaves, meter, trace)
