"""A failed `run` keeps what succeeded, and prints the command that does the rest."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from tests.cli.shell import FANFOLD, JOBS, Shell, assert_refused

CHAINS = Path(__file__).with_name("chains.py")
LOAD = ("run", CHAINS, "load", "--args", 2)
FAILING = ("run", JOBS, "batch", "--args", {"count": 3, "fails": [1]})
ALL_ONCE = ["heard 3", "index1", "index2", "mail 3", "part1", "part2", "publish 3"]


def paste(fanfold, failed, folder=None):
    assert failed.returncode == 1, failed.stderr
    (command,) = re.findall(r": (fanfold .*)", failed.stderr)
    path = f"{FANFOLD.parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command,
        shell=True,
        cwd=folder or fanfold.folder,
        env=fanfold.environment | {"PATH": path},
        capture_output=True,
        text=True,
    )


def break_only(fanfold, *steps):
    for each in fanfold.folder.glob("broken-*"):
        each.unlink()
    for step in steps:
        (fanfold.folder / f"broken-{step}").touch()


def done(fanfold):
    return sorted(map(" ".join, fanfold.notes("done")))


def databases(fanfold):
    return sorted(fanfold.folder.glob(".fanfold/*.db"))


@pytest.mark.parametrize("step", ["publish", "mail", "index2", "heard"])
def test_what_fails_after_the_job_decides_the_status_and_alone_runs_again(fanfold, step):
    break_only(fanfold, step)
    failed = fanfold(*LOAD)
    assert failed.stdout == "3\n"
    assert f"{step} is broken" in failed.stderr
    break_only(fanfold)

    mended = paste(fanfold, failed)

    assert (mended.returncode, mended.stdout) == (0, "3\n")
    assert done(fanfold) == ALL_ONCE
    assert fanfold.kept() == []


def test_on_moto_a_childs_successor_and_a_subscriber_decide_the_status(fanfold):
    break_only(fanfold, "index1", "heard")
    failed = fanfold(*LOAD[:-1], 1, "--on", "moto")
    assert (failed.returncode, failed.stdout) == (1, "1\n")
    assert "index1 is broken" in failed.stderr
    assert "heard is broken" in failed.stderr


def test_what_followed_a_failure_does_not_run_again_with_its_partial_result(fanfold):
    break_only(fanfold, "part2", "publish", "heard", "index1")
    failed = fanfold(*LOAD)
    again = paste(fanfold, failed)
    assert (again.returncode, again.stdout) == (1, "1\n")
    break_only(fanfold)

    mended = paste(fanfold, again)

    assert (mended.returncode, mended.stdout) == (0, "3\n")
    assert done(fanfold) == ALL_ONCE


def test_the_command_takes_odd_paths_a_tenant_and_any_folder(tmp_path):
    (folder := tmp_path / "my $HOME's  jobs").mkdir()
    shutil.copy(CHAINS, folder / "my app.py")
    with Shell(folder) as fanfold:
        break_only(fanfold, "mail")
        options = ("--db", "a b.db", "--tenant", "acme", "--json", "--workers", 1)
        failed = fanfold("run", "my app.py", *LOAD[2:], *options)
        break_only(fanfold)

        mended = paste(fanfold, failed, tmp_path)

        assert "--workers 1" in mended.args
        assert (mended.returncode, json.loads(mended.stdout)["tenant"]) == (0, "acme")
        assert done(fanfold) == ALL_ONCE
        assert (folder / "a b.db").exists()


def test_each_job_in_a_database_answers_for_itself(fanfold):
    break_only(fanfold, "mail", "heard")
    first = fanfold(*LOAD[:-1], 1, "--db", "a.db")
    fanfold(*LOAD, "--db", "a.db")
    break_only(fanfold)
    assert fanfold.ok(*LOAD[:-1], 3, "--db", "a.db") == "6\n"

    mended = paste(fanfold, first)

    assert (mended.returncode, mended.stdout) == (0, "1\n")
    told = [each for each in done(fanfold) if each.startswith(("mail", "heard"))]
    assert told == ["heard 1", "heard 6", "mail 1", "mail 6"]


def test_resume_counts_what_failed_before_the_kill_and_keeps_the_file(fanfold):
    gate = "import time\nwhile Path('closed').exists(): time.sleep(0.02)\n"
    slow = CHAINS.read_text().replace(
        '    step("mail", total)', f'    step("waiting"); exec({gate!r})'
    )
    (fanfold.folder / "slow.py").write_text(slow)
    (fanfold.folder / "closed").touch()
    break_only(fanfold, "index1")
    running = fanfold.spawn("run", "slow.py", *LOAD[2:], "--workers", 1)
    fanfold.wait_for_notes("done", 6)
    running.stop(signal.SIGKILL)
    (fanfold.folder / "closed").unlink()

    failed = fanfold("resume", "slow.py")

    assert_refused(fanfold("resume", "slow.py"), "nothing to resume", "--redrive")
    break_only(fanfold)
    assert (failed.returncode, fanfold.ok("resume", "slow.py", "--redrive")) == (1, "3\n")
    assert fanfold.kept() == []


def test_resume_answers_for_the_stopped_job_though_only_another_is_unfinished(fanfold):
    for order in ({"count": 1, "gate": "go"}, {"count": 1, "fails": [0]}):
        running = fanfold.spawn("run", JOBS, "batch", "--args", order, "--db", "a.db")
        running.says("Started" if "gate" in order else "PROCESSED_WITH_ERRORS")
        running.stop(signal.SIGKILL)
    (fanfold.folder / "go").touch()
    assert fanfold("resume", JOBS, "--db", "a.db").returncode == 1


def test_only_the_files_of_failed_jobs_that_nobody_uses_are_pruned(fanfold):
    killed = fanfold.spawn("run", JOBS, "batch", "--args", {"count": 2, "gate": "go"})
    killed.says("Started")
    killed.stop(signal.SIGKILL)
    fanfold(*FAILING, "--db", ".fanfold/mine.db")
    fanfold(*FAILING)
    interrupted, served, mine = databases(fanfold)
    for number in range(13):
        for suffix in ("", "-failed"):
            shutil.copy(f"{served}{suffix}", f"{served.with_suffix('')}{number}.db{suffix}")
    server = fanfold.dev(JOBS, "--db", served)

    def age(days):
        for each in databases(fanfold):
            os.utime(each, (then := time.time() - days * 86_400, then))

    age(6)
    os.utime(served, (0, 0))
    latest = fanfold(*FAILING)
    assert len(databases(fanfold)) == 3 + 10
    (fanfold.folder / "mended").touch()
    assert paste(fanfold, latest).stdout == "3\n"

    age(8)
    fanfold.ok("run", JOBS, "echo")
    assert databases(fanfold) == [interrupted, served, mine]
    assert len(list(fanfold.folder.glob(".fanfold/*-failed"))) == 1
    server.stop(signal.SIGINT)
    (fanfold.folder / "go").touch()
    assert fanfold.ok("resume", JOBS) == "1\n"


def test_kept_state_in_the_temporary_folder_is_private(fanfold, tmp_path_factory):
    (fanfold.folder / ".fanfold").touch()
    fanfold.environment["TMPDIR"] = str(spare := tmp_path_factory.mktemp("spare"))
    failed = fanfold(*FAILING[:-1], {"count": 2, "fails": [1], "padding": "x" * 20_000})
    kept = list(spare.rglob("*"))
    assert len(kept) > 4
    assert not any(stat.S_IMODE(each.stat().st_mode) & 0o077 for each in kept)
    (fanfold.folder / "mended").touch()
    assert paste(fanfold, failed).stdout == "1\n"
    (folder,) = spare.rglob("*")

    folder.chmod(0o777)
    assert_refused(fanfold(*FAILING), "pass --db")


def test_a_refused_run_leaves_no_database_of_the_users_either(fanfold):
    assert_refused(fanfold("run", JOBS, "ecco", "--db", "a.db"), "'ecco'")
    assert list(fanfold.folder.glob("a.db*")) == []


@pytest.mark.parametrize("twigs", [0, 120])
def test_runaway_recursion_names_max_depth(fanfold, twigs):
    failed = fanfold("run", CHAINS, "endless", "--args", twigs)
    assert failed.returncode == 1
    assert "limit of 32 (max_depth)" in failed.stderr


def test_a_cause_behind_many_failed_branches_is_shown(fanfold):
    break_only(fanfold, "part1")
    failed = fanfold("run", CHAINS, "forest", "--args", 30)
    assert "29 more like it" in failed.stderr
    assert "(max_depth)" in failed.stderr


def test_show_and_watch_name_max_depth(fanfold):
    fanfold.dev(CHAINS)
    run_id = fanfold.ok("start", "endless", "--args", 1).strip()
    assert "(max_depth)" in fanfold("watch", run_id).stderr
    assert "(max_depth)" in fanfold("show", run_id).stdout
