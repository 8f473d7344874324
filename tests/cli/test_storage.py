"""A store that fails stops the command and loses nothing, and a file is one under any name."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from tests.cli.shell import FANFOLD, JOBS, assert_refused

CHAINS = Path(__file__).with_name("chains.py")
GATED = {"count": 3, "gate": "go", "padding": "x" * 20_000}
ROOM = 600_000


def with_little_room(fanfold, *words, stdout=subprocess.PIPE):
    """No file can grow past `ROOM`, which needs no disk of its own."""
    return subprocess.run(
        [FANFOLD, *map(str, words)],
        cwd=fanfold.folder,
        env=fanfold.environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM)),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


def error_of(stderr):
    assert "Traceback" not in stderr
    assert "come again" not in stderr
    (error,) = [each for each in stderr.splitlines() if each.startswith("Error")]
    return error


@pytest.mark.parametrize(("count", "size"), [(400, 4_000), (2, 2 * ROOM)], ids=["rows", "blobs"])
def test_a_full_disk_stops_the_run_and_costs_no_attempt(fanfold, count, size):
    order = json.dumps({"count": count, "bytes": size})
    stopped = with_little_room(fanfold, "run", CHAINS, "bulky", "--args", order)
    assert (stopped.returncode, stopped.stdout) == (2, "")
    assert error_of(stopped.stderr).endswith(f"fanfold resume {CHAINS}")
    assert list(fanfold.folder.glob(".fanfold/*-blobs/*")) == []
    error_of(with_little_room(fanfold, "resume", CHAINS).stderr)

    assert fanfold.ok("resume", CHAINS) == f"{count * size}\n"
    assert fanfold.kept() == []


def test_a_full_disk_stops_a_server(fanfold):
    order = json.dumps({"count": 1, "bytes": 2 * ROOM})
    with_little_room(fanfold, "run", CHAINS, "bulky", "--args", order, "--db", "a.db")
    stopped = with_little_room(fanfold, "dev", CHAINS, "--db", "a.db", "--port", 0)
    assert stopped.returncode == 2
    assert "File too large" in error_of(stopped.stderr)


def test_a_result_that_finds_no_room_is_kept(fanfold):
    (result := fanfold.folder / "result").write_bytes(bytes(ROOM))
    with result.open("a") as full:
        stopped = with_little_room(fanfold, "run", JOBS, "echo", "--args", 7, stdout=full)
    assert stopped.returncode == 2
    assert "result cannot be written" in error_of(stopped.stderr)
    assert fanfold.ok("resume", JOBS) == "7\n"


def test_a_database_that_is_removed_in_use_is_put_back(fanfold):
    running = fanfold.spawn("run", JOBS, "batch", "--args", GATED, "--db", "a.db")
    fanfold.wait_for_notes("started", 1)
    (fanfold.folder / "a.db").unlink()
    assert running.process.wait() == 2
    assert "removed" in error_of(running.stderr)
    (fanfold.folder / "go").touch()
    assert fanfold.ok("resume", JOBS, "--db", "a.db") == "3\n"


def test_a_damaged_file_holds_up_no_other(fanfold):
    for _ in range(2):
        running = fanfold.spawn("run", JOBS, "batch", "--args", GATED)
        running.says("Started")
        running.stop(signal.SIGINT)
    damaged = min(fanfold.folder.glob(".fanfold/*.db"))
    content = damaged.read_bytes()
    damaged.write_bytes(content[:4096].ljust(len(content), b"\xff"))
    (fanfold.folder / "go").touch()

    resumed = fanfold("resume", JOBS)

    assert (resumed.returncode, resumed.stdout) == (2, "3\n")
    assert "malformed" in error_of(resumed.stderr)
    assert damaged.exists()


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_leads_to_the_same_lock_log_and_blobs(fanfold, link):
    running = fanfold.spawn("run", JOBS, "batch", "--args", GATED, "--db", "a.db")
    running.says("Started")
    (fanfold.folder / "other").mkdir()
    link(fanfold.folder / "a.db", fanfold.folder / "other" / "b.db")
    assert_refused(fanfold("resume", JOBS, "--db", "other/b.db"), "in use")
    running.stop(signal.SIGKILL)
    (fanfold.folder / "go").touch()

    assert fanfold.ok("resume", JOBS, "--db", "other/b.db") == "3\n"
    assert os.listdir(fanfold.folder / "other") == ["b.db"]


def test_blobs_that_lie_beside_a_symlink_are_found(fanfold):
    fanfold.ok("run", JOBS, "echo", "--args", GATED, "--db", "a.db")
    (fanfold.folder / "b.db").symlink_to("a.db")
    (fanfold.folder / "a.db-blobs").rename(fanfold.folder / "b.db-blobs")
    for name in ("b.db", "a.db"):
        assert json.loads(fanfold.ok("resume", JOBS, "--db", name)) == GATED
