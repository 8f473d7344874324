import os
from pathlib import Path
from unittest.mock import patch

import pytest
from botocore.exceptions import ClientError

from fanfold import App
from fanfold.emulation import MotoHome
from fanfold.engine.queries import tree
from fanfold.engine.runs import commands
from fanfold.engine.store.ports import Key, Row
from fanfold.testing import Harness
from tests.ministack.emulator import eventually

WORDCOUNT = str(Path(__file__).parents[2] / "examples" / "wordcount.py")


def test_it_counts_words_in_the_background_with_everything_delivered_twice(tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.py").write_text("word " * number)
    with MotoHome(WORDCOUNT, workers=2, twice=True, stream_batch_size=1) as home:
        home.start()
        run = commands.start(home.engine, "default", "folder", str(tmp_path))
        eventually(lambda: tree.process(home.engine, "default", run.id).state.ended, "the run")
        assert tree.process(home.engine, "default", run.id).output == 6


def test_each_pool_has_its_queue():
    app = App("pools")
    app.process("train", pool="gpu").executor(lambda value: value)
    with Harness(MotoHome(app)) as harness:
        assert harness.run("train", 7).output == 7
        assert any(queue.name.endswith("pool-gpu") for queue in harness.home.lambdas.queues)


def test_a_handler_is_held_to_its_role():
    with MotoHome(App("roles")) as home:
        definitions = home.lambdas.instances["joins"].engine.ports.definitions
        with pytest.raises(ClientError):
            definitions.put(Row(Key("p", "s"), "thing", "{}"))
        with pytest.raises(ClientError, match="joins may not dynamodb:PutItem"):
            home.drain()


def test_the_users_aws_settings_are_set_aside_and_put_back(monkeypatch):
    users = {"AWS_ACCESS_KEY_ID": "users", "AWS_SESSION_TOKEN": "users", "AWS_PROFILE": "users"}
    for name, value in users.items():
        monkeypatch.setenv(name, value)
    with MotoHome(WORDCOUNT) as home:
        assert home.engine.ports.rows.get(Key("p", "s")) is None
        assert "users" not in {os.environ.get(name) for name in users}
        assert os.environ["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:")
    assert {name: os.environ[name] for name in users} == users
    assert "AWS_ENDPOINT_URL" not in os.environ
    with (
        patch("botocore.httpsession.URLLib3Session.send") as network,
        pytest.raises(RuntimeError, match="emulation has ended"),
    ):
        home.engine.ports.rows.get(Key("p", "s"))
    network.assert_not_called()
