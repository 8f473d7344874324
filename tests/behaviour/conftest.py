from contextlib import ExitStack

import pytest

from fanfold.adapters.clock import SkippingClock
from fanfold.adapters.local.home import LocalHome
from fanfold.emulation import MotoHome
from fanfold.engine.settings import Settings
from fanfold.sdk.inline import InlineRunner
from fanfold.testing import Harness


def local_home(app, settings, twice):
    clock = SkippingClock()
    runners = [InlineRunner(app, clock.now)]
    return LocalHome(app.manifest(), runners, settings=settings, clock=clock, twice=twice)


def moto_home(app, settings, twice):
    return MotoHome(app, settings=settings, clock=SkippingClock(), twice=twice)


@pytest.fixture(params=[local_home, moto_home], ids=["local", "moto"])
def home(request):
    """`home(app)` gives a `Harness`, once in each home."""
    with ExitStack() as stack:

        def make(app, *, twice=False, **settings):
            made = request.param(app, Settings(**settings), twice)
            return stack.enter_context(Harness(made, app=app))

        yield make
