"""The release's `fanfold run` is killed in mid-run. Today's commands finish and redrive the job."""

import json
import os
import signal

import pytest

from tests.cli.shell import Shell
from tests.ministack.emulator import eventually
from tests.upgrade.homes import APP, copy_app
from tests.upgrade.notes import Notes

WIDTH, RUNNING, FAILING, SPLIT_STOPS_AT = 160, 110, 5, 120
JOB = {"name": "job", "width": WIDTH, "running": [RUNNING], "split_stops_at": SPLIT_STOPS_AT}


@pytest.fixture
def notes(tmp_path):
    return Notes(tmp_path)


@pytest.fixture
def fanfold(notes, tmp_path):
    copy_app(tmp_path)
    with Shell(tmp_path, environment=os.environ | notes.variables) as shell:
        yield shell


@pytest.fixture
def killed_run(release, notes, fanfold):
    def run(job, *options):
        with Shell(fanfold.folder, environment=fanfold.environment | release.variables) as released:
            running = released.spawn("run", APP, "job", "--args", job, "--workers", 3, *options)
            id = running.says(r"run_\w+")
            for number in FAILING, RUNNING, SPLIT_STOPS_AT - 1:
                eventually(lambda name=f"job {number}": notes.released(name), f"leaf {number}")
            running.stop(signal.SIGKILL)
        notes.let_today_finish()
        return id

    return run


def test_resume_finds_the_state_that_the_release_left_in_the_folder(killed_run, fanfold, notes):
    id = killed_run(JOB)

    ended = fanfold.json("resume", APP)

    assert (ended["id"], ended["state"], ended["output"]) == (id, "PROCESSED", list(range(WIDTH)))
    notes.assert_carried_on("job splitter")
    notes.assert_carried_on(f"job {RUNNING}")
    assert fanfold.kept() == []


def test_a_database_is_resumed_read_and_redriven(killed_run, fanfold, notes):
    id = killed_run(JOB | {"failing": [FAILING], "checkpoints": True}, "--db", "state.db")

    resumed = fanfold("resume", APP, "--db", "state.db", "--json")
    assert resumed.returncode == 1, resumed.stderr
    assert json.loads(resumed.stdout)["output"] == [n for n in range(WIDTH) if n != FAILING]
    assert notes.today("job splitter")[0]["first"] > 0

    fanfold.dev(APP, "--db", "state.db")
    assert [each["id"] for each in fanfold.json("list", "--failed")["items"]] == [id]
    assert "Not mended yet." in fanfold("show", id).stdout
    fanfold.ok("definition", "update", "piece", 'config={"mended": true}')
    assert json.loads(fanfold.ok("redrive", id, "--watch")) == list(range(WIDTH))

    for name in "splitter", RUNNING, FAILING:
        notes.assert_carried_on(f"job {name}")
    children = fanfold.json("list", id, "--limit", WIDTH)["items"]
    first_ids = [notes.released(f"job {n}")[0]["id"] for n in (FAILING, RUNNING)]
    assert [children[n]["id"] for n in (FAILING, RUNNING)] == first_ids
