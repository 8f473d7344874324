"""Real worker processes, here and behind the worker Lambda's handler."""

import gzip
import json
import signal
from pathlib import Path

import pytest

from fanfold.adapters.clock import ShiftedClock
from fanfold.adapters.local.home import LocalHome
from fanfold.adapters.runner import SubprocessRunner
from fanfold.core.manifest import Manifest
from fanfold.emulation import MotoHome
from fanfold.testing import Harness
from tests.behaviour.jobs import codes
from tests.cli.shell import is_alive
from tests.ministack.emulator import eventually


def local_home(app, output):
    runner = SubprocessRunner(app, output)
    return LocalHome(Manifest.model_validate(runner.describe()), [runner], clock=ShiftedClock())


@pytest.fixture(params=[local_home, MotoHome], ids=["local", "moto"])
def harness(request):
    """Its worker is never told to end before a test looks, as on Lambda."""
    with (
        open("printed.log", "a") as output,
        Harness(request.param("job.py", output=output.fileno())) as made,
    ):
        yield made


def printed():
    return Path("printed.log").read_text()


def numbers(*names):
    return sorted(int(each) for name in names for each in Path(name).read_text().split())


def packed():
    files = Path().glob("packed-*.gz")
    return sorted(
        int(each) for file in files for each in gzip.decompress(file.read_bytes()).split()
    )


def test_a_forked_copy_ends_with_its_own_status_and_changes_no_output(harness):
    run = harness.run("forks", 60)
    statuses = {number: (3, 0, 1)[number % 3] for number in range(0, 60, 5)}
    assert run.output == [[number, statuses.get(number, "no copy")] for number in range(60)]
    assert numbers("lines.log") == list(range(60))
    assert not list(Path().glob("ended-*"))


def test_a_leaf_can_use_multiprocessing(harness):
    assert harness.run("pools").output == [7, [1, 2], [3, 4]]


@pytest.mark.parametrize(("then", "code"), [("crash", "crash"), ("hang", "timeout")])
def test_nothing_written_or_printed_is_lost_with_a_later_leaf(harness, then, code):
    run = harness.run("writes", {"count": 20, "then": then})
    assert codes(run.errors) == [code]
    assert numbers("lines.log") == numbers("late.log") == list(range(20))
    assert f"wrote 19\nabout to {then}\nand half a line" in printed()
    if then == "hang":
        assert numbers("held.log") == packed() == list(range(20))
        assert not Path("went-on").exists()


def test_a_leaf_whose_lines_cannot_be_written_fails(harness):
    (error,) = harness.run("full").errors
    assert "No space left" in error.message


def test_a_splitter_that_walks_a_set_survives_a_crash(harness):
    assert harness.run("words", 30).output == sorted(f"word {number}" for number in range(30))


def test_a_breakpoint_with_no_terminal_is_passed_over(harness):
    assert harness.run("stops", ["builtin", "pdb"]).output == [[42, 1], [42, 1]]
    harness.home.runners[0].close()
    assert printed().count("Passed over a breakpoint in stop_at_a_breakpoint") == 1


def test_a_lambdas_worker_prints_straight_to_its_log(capfd):
    with Harness(MotoHome("job.py")) as harness:
        harness.run("writes", {"count": 1, "then": "crash"})
        assert "wrote 0\nabout to crash\nand half a line" in capfd.readouterr().out


@pytest.mark.parametrize(("on", "count"), [("local", 1000), ("moto", 20)])
def test_a_run_ends_its_workers_as_scripts_end(fanfold, on, count):
    done = fanfold(
        "run", "job.py", "writes", "--args", {"count": count}, "--on", on, "--workers", 2
    )
    everything = list(range(count))
    assert numbers("lines.log") == numbers("held.log") == packed() == everything
    assert list(Path().glob("*.finalised"))
    said = [line for line in done.stderr.splitlines() if "wrote" in line]
    assert sorted(said) == sorted(f"wrote {number}" for number in everything)


def test_threads_are_waited_for_but_not_for_ever_and_no_process_is_left(fanfold):
    done = fanfold("run", "job.py", "strays", "--workers", 1)
    worker, its_child = json.loads(done.stdout)
    assert "its threads: sleeper." in done.stderr
    assert Path("lines.log").read_text() == "late\n"
    assert Path(f"ended-{worker}").exists()
    eventually(lambda: not is_alive(worker) and not is_alive(its_child), "no process")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_keeps_what_its_leaves_wrote(fanfold, number):
    order = {"count": 20, "then": "hang"}
    running = fanfold.spawn("run", "job.py", "writes", "--args", order, "--workers", 1)
    eventually(Path("hanging").exists, "the last leaf")
    running.stop(number)
    (file,) = Path().glob("packed-*.gz")
    eventually(lambda: not is_alive(file.stem.removeprefix("packed-")), "no worker")
    assert numbers("lines.log") == numbers("held.log") == packed() == list(range(20))


def test_dev_ends_its_workers_at_a_reload_and_when_it_stops(fanfold):
    server = fanfold.dev("job.py", "--workers", 1)
    fanfold.ok("start", "writes", "--args", {"count": 3}, "--watch")
    Path("job.py").write_text(Path("job.py").read_text() + "\n")
    server.says("Reloaded")
    fanfold.wait_for_notes("held", 3)
    fanfold.ok("start", "writes", "--args", {"count": 2}, "--watch")
    assert server.stop(signal.SIGTERM) == 0
    assert numbers("held.log") == packed() == [0, 0, 1, 1, 2]
