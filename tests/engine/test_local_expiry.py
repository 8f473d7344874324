import pytest

from fanfold import App
from fanfold.adapters.clock import SkippingClock
from fanfold.adapters.local.home import LocalHome
from fanfold.engine.runs.lookup import find
from fanfold.engine.settings import Settings
from fanfold.engine.store import keys
from fanfold.engine.store.values import blob_name
from fanfold.sdk.inline import InlineRunner
from fanfold.testing import Harness

app = App("expiry")
echo = app.process("echo")
echo.executor(lambda value: value)


@pytest.mark.parametrize("name", [None, "a.db"])
def test_an_open_home_deletes_what_has_expired_and_nothing_else(tmp_path, name):
    clock = SkippingClock()
    home = LocalHome(
        app.manifest(),
        [InlineRunner(app, clock.now)],
        path=name and tmp_path / name,
        settings=Settings(run_deadline=100, retention=100),
        clock=clock,
    )
    with Harness(home) as fanfold:
        old = fanfold.run(echo, "x" * 20_000)
        blob = blob_name(find(home.engine, old.tenant, old.id).process.output)
        fanfold.advance(2 * 86_400)
        new = fanfold.run(echo, "y" * 20_000)
        fanfold.advance(60)

        assert home.engine.ports.rows.get(keys.process(old.tenant, old.id)) is None
        with pytest.raises(KeyError):
            home.engine.ports.blobs.get(blob)
        assert fanfold.process(new).output == "y" * 20_000
