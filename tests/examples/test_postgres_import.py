"""The import, against a real PostgreSQL server."""

import json
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from examples import postgres_import
from examples.postgres_import import app
from fanfold import RetryAfter
from tests.behaviour.conftest import home as home
from tests.examples import postgres

connect = postgres_import.connect


@pytest.fixture(scope="module")
def server():
    with postgres.serve() as login:
        yield login


@pytest.fixture(autouse=True)
def database(server, monkeypatch, tmp_path):
    name = f"shop_{uuid4().hex}"
    monkeypatch.setenv("DATABASE", json.dumps({**server, "dbname": "postgres"}))
    with connect() as administrator:
        administrator.autocommit = True
        administrator.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv("DATABASE", json.dumps({**server, "dbname": name}))
    monkeypatch.chdir(tmp_path)


def in_small_chunks(harness):
    harness.configure("file", config={"chunk_bytes": 2_000})
    return harness


@pytest.fixture
def shop(fanfold):
    return in_small_chunks(fanfold(app))


@pytest.fixture
def either_shop(home):
    """Also through the Lambda handlers, and with every message delivered twice."""
    return in_small_chunks(home(app, twice=True))


def save(quantity, *, rows=1_000, name="stock.csv", bad=None):
    """Gives the rows. Some are equal, as in a real file, and each of them must arrive."""
    wanted = [(f"sku'{n % 900}", quantity) for n in range(rows)]
    lines = [f"{sku},{quantity}" for sku, _ in wanted]
    if bad:
        lines[857] = bad
    Path(name).write_text("\n".join(["sku,quantity", *lines]))
    return sorted(wanted)


def rows_in(table="stock"):
    with connect() as database:
        return sorted(database.execute(f"SELECT sku, quantity FROM {table}"))


def on_row(monkeypatch, sku, act):
    """Calls `act` when a chunk comes to that row."""

    def checked(row, check=postgres_import.checked):
        if row["sku"] == sku:
            act()
        return check(row)

    monkeypatch.setattr(postgres_import, "checked", checked)


def fail():
    raise psycopg.OperationalError("The connection was lost.")


@pytest.mark.parametrize("bad", ["nut,many", '"nut,1'], ids=["in a chunk", "in the split"])
def test_a_bad_file_shows_no_row_and_all_once_when_it_is_mended(either_shop, bad):
    shop = either_shop
    save(1, bad=bad)
    assert shop.run("file", "stock.csv").state == "PROCESSED_WITH_ERRORS"
    assert rows_in() == []

    wanted = save(1)
    assert shop.run("file", "stock.csv").output == 1_000
    assert (rows_in(), rows_in("staged")) == (wanted, [])


def test_a_file_replaces_its_own_rows_only_and_only_with_a_whole_version(shop):
    before = sorted(save(1) + (other := save(2, rows=5, name="other.csv")))
    shop.run("file", "stock.csv")
    shop.run("file", "other.csv")

    for spoiled in ({"bad": "nut,1,2"}, {"bad": f"nut,{2**70}"}, {"rows": 0}):
        save(3, **spoiled)
        assert shop.run("file", "stock.csv").errors
        assert rows_in() == before

    shorter = save(4, rows=10)
    shop.run("file", str(Path("stock.csv").absolute()))
    assert rows_in() == sorted(shorter + other)


def test_workers_that_die_after_they_commit_add_nothing_when_retried(either_shop, monkeypatch):
    shop, commits = either_shop, count()

    @contextmanager
    def unlucky():
        with connect() as database:
            yield database
        if next(commits) % 2 == 0:
            fail()

    monkeypatch.setattr(postgres_import, "connect", unlucky)
    shop.configure("chunk", attempts=20)
    wanted = save(1)
    assert shop.run("file", "stock.csv").output == 1_000
    assert (rows_in(), rows_in("staged")) == (wanted, [])


@pytest.mark.parametrize("meanwhile", ["nothing", "staged rows are lost"])
def test_a_redrive_publishes_the_whole_file_or_fails(shop, monkeypatch, meanwhile):
    wanted = save(1)
    with monkeypatch.context() as outage:
        on_row(outage, "sku'500", fail)
        run = shop.run("file", "stock.csv")
    assert (run.num_errors, rows_in()) == (1, [])
    if meanwhile != "nothing":
        with connect() as database:
            database.execute("TRUNCATE staged")

    run = shop.wait(shop.redrive(run))

    if meanwhile == "nothing":
        assert (run.state, run.output, rows_in()) == ("PROCESSED", 1_000, wanted)
    else:
        assert "Start a new run" in run.errors[0].message
        assert rows_in() == []


def test_a_redrive_of_an_old_run_does_not_bring_back_old_rows(shop, monkeypatch):
    save(1)
    with monkeypatch.context() as outage:
        outage.setattr(postgres_import, "replace_rows", lambda *_: fail())
        old = shop.run("file", "stock.csv")
    wanted = save(22, rows=700)
    shop.run("file", "stock.csv")

    assert shop.wait(shop.redrive(old)).output == 700
    assert (rows_in(), rows_in("staged")) == (wanted, [])


def test_a_redrive_of_a_run_that_found_no_file_imports_what_is_there_by_then(shop):
    early = shop.run("file", "stock.csv")
    save(1)
    shop.run("file", "stock.csv")
    wanted = save(22)
    shop.wait(shop.redrive(early))
    assert rows_in() == wanted


@pytest.mark.parametrize("ending", ["cancelled", "overtaken"])
def test_a_run_that_is_under_way_shows_nothing(shop, monkeypatch, ending):
    def wait():
        raise RetryAfter(60)

    wanted = save(1)
    with monkeypatch.context() as busy:
        on_row(busy, "sku'500", wait)
        slow = shop.start("file", "stock.csv")
    assert rows_in("staged")
    assert rows_in() == []

    if ending == "cancelled":
        assert shop.wait(shop.cancel(slow)).cancelled
        assert rows_in() == []
    assert shop.run("file", "stock.csv").output == 1_000
    shop.wait(slow)
    assert (rows_in(), rows_in("staged")) == (wanted, [])


def test_runs_at_once_in_processes_of_their_own_import_the_file_once(tmp_path):
    wanted = save(1, rows=20_000)
    command = [sys.executable, "-m", "fanfold", "run", postgres_import.__file__, "file"]
    runs = [
        subprocess.Popen(
            [*command, "--args", '"stock.csv"', "--db", f"{n}.db"], stdout=subprocess.PIPE
        )
        for n in range(3)
    ]
    assert [int(run.communicate()[0]) for run in runs] == [20_000] * 3
    assert (rows_in(), rows_in("staged")) == (wanted, [])
