import json
import os
import pty
import signal
import subprocess
import sysconfig
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.shell import FANFOLD, JOBS, ROOT, assert_refused

WORDCOUNT = ROOT / "examples" / "wordcount.py"
STDLIB = Path(sysconfig.get_path("stdlib"))


def words_under(root):
    files = (each for each in root.rglob("*.py") if each.is_file())
    foreign = {"site-packages", "dist-packages"}
    ours = (each for each in files if not foreign & set(each.relative_to(root).parts))
    return sum(len(each.read_bytes().split()) for each in ours)


def test_counts_the_words_of_the_standard_library(fanfold):
    done = fanfold("run", WORDCOUNT, "folder", "--args", json.dumps(str(STDLIB)))
    assert (done.returncode, int(done.stdout)) == (0, words_under(STDLIB))
    assert "ended PROCESSED" in done.stderr
    assert "\x1b" not in done.stderr


def test_the_same_app_counts_on_moto(fanfold):
    folder = STDLIB / "json"
    process = fanfold.json(
        "run", WORDCOUNT, "folder", "--on", "moto", "--args", json.dumps(str(folder))
    )
    assert (process["state"], process["output"]) == ("PROCESSED", words_under(folder))


def test_only_the_result_is_on_standard_output_and_no_state_stays(fanfold):
    value = {"text": "é \x1b[2J \x9b \udc80", "big": 10**40, "float": 0.1}
    done = fanfold("run", JOBS, "echo", "--args", value)
    assert json.loads(done.stdout) == value
    assert not {"\x1b", "\x9b"} & set(done.stdout)
    assert "a worker's print" in done.stderr
    assert fanfold.kept() == []
    assert (fanfold.folder / ".fanfold" / ".gitignore").read_text() == "*\n"


def test_json_gives_large_values_from_a_file_in_full(fanfold):
    value = "x" * 1_000_000
    (fanfold.folder / "args.json").write_text(json.dumps(value), encoding="utf-8-sig")
    process = fanfold.json("run", JOBS, "echo", "--args", "@args.json")
    assert (process["input"], process["output"], process["outputUrl"]) == (value, value, None)
    assert fanfold.kept() == []


def test_takes_a_module_standard_input_and_a_tenant(fanfold):
    (fanfold.folder / "mine.py").write_text(JOBS.read_text())
    process = fanfold.json(
        "run", "mine:app", "whoami", "--tenant", "acme", "--args", "@-", input="[1]"
    )
    assert (process["tenant"], process["input"], process["output"]) == ("acme", [1], "acme")


def test_the_command_imports_neither_the_app_nor_what_a_run_does_not_need(fanfold):
    script = (
        "import sys, fanfold.cli\n"
        "try: fanfold.cli.main()\n"
        "finally: print(*{'jobs', 'rich', 'boto3', 'werkzeug', 'watchfiles'} & set(sys.modules))"
    )
    fanfold.program = FANFOLD.with_name("python")
    assert fanfold.ok("-c", script, "run", JOBS, "echo", "--args", "1").split() == ["1"]


def test_waits_for_successors_and_subscribers(fanfold):
    done = fanfold("run", JOBS, "first", "--args", {})
    assert (done.returncode, done.stdout) == (0, "{}\n")
    assert fanfold.notes("second")[-1] == ["ended"]
    assert fanfold.notes("heard") == [["second"]]


def test_what_fails_after_the_job_is_shown_and_decides_the_status(fanfold):
    done = fanfold("run", JOBS, "first", "--args", {"fail": True, "deaf": True})
    assert done.returncode == 1
    assert "the successor broke" in done.stderr
    assert "the subscriber broke" in done.stderr


def test_a_failure_shows_the_process_its_input_and_the_users_traceback(fanfold):
    done = fanfold("run", JOBS, "batch", "--args", {"count": 9, "fails": [3, 5]})
    assert (done.returncode, done.stdout) == (1, "28\n")
    for shown in ("piece piece-3 (", '"number": 3', f'File "{JOBS}"', "piece 3 is broken"):
        assert shown in done.stderr
    assert "1 more like it" in done.stderr
    assert done.stderr.count('File "') == 1


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["run", "missing.py", "echo"], "no file missing.py"),
        (["run", "broken.py", "echo"], "ZeroDivisionError"),
        (["run", JOBS, "ecco"], "'ecco'; those defined are: batch, echo"),
        (["run", JOBS], "TYPE"),
        (["run", JOBS, "echo", "--args", "{"], "not JSON"),
        (["run", JOBS, "echo", "--args", "/data"], "'\"/data\"'"),
        (["run", JOBS, "echo", "--args", "NaN"], "not JSON"),
        (["run", JOBS, "echo", "--args", "@missing.json"], "missing.json"),
        (["run", JOBS, "echo", "--db", "."], "directory"),
        (["run", JOBS, "echo", "--db", "broken.py"], "cannot be used as a database"),
        (["run", JOBS, "echo", "--db", "a.db", "--on", "moto"], "--db"),
        (["run", JOBS, "echo", "--workers", "0"], "--workers"),
        (["run", JOBS, "echo", "--tenant", "a b"], "tenant"),
        (["run", JOBS, "echo", "--jsno"], "--json"),
        (["resume", JOBS], "nothing to resume"),
        (["resume", JOBS, "--db", "a.db"], "no file a.db"),
        (["rnu"], "did you mean run"),
    ],
)
def test_a_mistake_gets_one_sentence(fanfold, words, named):
    (fanfold.folder / "broken.py").write_text("1 / 0  # is no app, and no database either\n" * 20)
    assert_refused(fanfold(*words), named)
    assert fanfold.kept() == []


def test_a_run_says_that_it_waits_for_external_reports(fanfold):
    for words in (
        ["run", JOBS, "batch", "--args", {"count": 1, "type": "manual"}],
        ["resume", JOBS],
    ):
        running = fanfold.spawn(*words)
        running.says("waits for external reports.*fanfold dev .* --db ")
        running.stop(signal.SIGINT)


def test_slow_leaves_run_side_by_side(fanfold):
    order = {"count": 20, "sleep": 5, "meet": True}
    fanfold.ok("run", JOBS, "batch", "--args", order, "--workers", 20)
    intervals = [(float(began), float(ended)) for _, began, ended in fanfold.notes("ended")]
    assert len(intervals) == 20
    assert max(began for began, _ in intervals) < min(ended for _, ended in intervals)


def test_leaves_that_compute_use_several_processes(fanfold):
    fanfold.ok("run", JOBS, "batch", "--args", {"count": 8, "burn": 0.4})
    assert len({pid for *_, pid in fanfold.notes("started")}) > 1


def test_a_crash_and_a_hang_fail_only_their_own_leaves(fanfold):
    order = {"count": 40, "type": "timed", "exits": 11, "hangs": 23}
    done = fanfold("run", JOBS, "batch", "--args", order, "--json")
    process = json.loads(done.stdout)
    assert (done.returncode, process["numErrors"]) == (1, 2)
    assert process["output"] == sum(range(40)) - 11 - 23
    errors = {each["code"]: each for each in process["errors"]}
    assert errors["crash"]["processId"].endswith("-11")
    assert "status 7" in errors["crash"]["message"]
    assert errors["timeout"]["processId"].endswith("-23")
    attempts = Counter((int(n), int(attempt)) for n, attempt, _ in fanfold.notes("started"))
    assert {n for n, attempt in attempts if attempt > 1} == {11, 23}


def test_a_terminal_gets_a_live_display_with_the_workers_prints_above_it(fanfold):
    in_two_parts = 'print("a ", end=""); wait_for("go"); print("worker'
    slow = JOBS.read_text().replace('print("a worker', in_two_parts)
    (fanfold.folder / "slow.py").write_text(slow)
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [FANFOLD, "run", "slow.py", "echo", "--args", "7"],
        cwd=fanfold.folder,
        env=fanfold.environment | {"TERM": "xterm", "COLUMNS": "100"},
        stdout=subprocess.PIPE,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        screen = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while data := terminal.read(4096):
                screen += data
                if screen.count(b"EXECUTING") > 4:
                    (fanfold.folder / "go").touch()
        assert process.stdout.read() == b"7\n"
    erase, show_cursor = b"\x1b[2K", b"\x1b[?25h"
    assert erase + b"a worker's print" in screen
    assert show_cursor in screen
