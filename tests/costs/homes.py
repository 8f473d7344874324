"""A run of quick leaves on moto and locally, with counts that no load on the machine can change."""

from itertools import count
from unittest.mock import patch

from fanfold.adapters.clock import ShiftedClock
from fanfold.adapters.local.home import LocalHome
from fanfold.costs.boundary import tapped
from fanfold.costs.homes import metered
from fanfold.emulation import MotoHome
from fanfold.engine.queries import tree
from fanfold.engine.runs import commands
from fanfold.sdk.inline import InlineRunner
from tests.costs.scenarios import Figures, sum_of, tree_app
from tests.costs.trace import Trace


class StillClock(ShiftedClock):
    """It moves only by being read, so a leaf is quick however long it waits for a core."""

    def __init__(self):
        super().__init__()
        self._origin = super().now()
        self._readings = count()

    def now(self):
        return self._origin + self.shift + next(self._readings) * 1e-5


def on_moto(leaves, stream_batch_size=None, input_bytes=0):
    app, trace = tree_app(lambda _: None, input_bytes=input_bytes), Trace()
    with MotoHome(app, clock=StillClock(), stream_batch_size=stream_batch_size) as home:
        invoke = home.lambdas.invoke

        def traced(name, event, instance=None):
            with trace.handling(event):
                return invoke(name, event, instance)

        with tapped(home.clients, trace.saw), patch.object(home.lambdas, "invoke", traced):
            return _run(home, leaves, trace)


def locally(leaves, input_bytes=0):
    app, clock = tree_app(lambda _: None, input_bytes=input_bytes), StillClock()
    with LocalHome(app.manifest(), [InlineRunner(app, clock.now)], clock=clock) as home:
        return _run(home, leaves, Trace())


def _run(home, leaves, trace):
    with metered(home) as meter:
        run = commands.start(home.engine, "default", "tree", [leaves])
        home.drain()
    assert tree.process(home.engine, "default", run.id).output == sum_of([leaves])
    assert not meter.unpriced
    return Figures(leaves, meter, trace)
