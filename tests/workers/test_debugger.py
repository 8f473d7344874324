import json
import os
import pty
import select
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.cli.shell import FANFOLD
from tests.ministack.emulator import eventually


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor = descriptor
        self._process = process
        self._screen = b""

    def read(self):
        while select.select([self._descriptor], [], [], 0)[0]:
            self._screen += os.read(self._descriptor, 4096)
        return self._screen

    def prompt(self):
        """What is shown up to the next prompt."""
        eventually(lambda: b"(Pdb) " in self.read() or self._process.poll() is not None, "pdb")
        shown, prompt, self._screen = self._screen.partition(b"(Pdb) ")
        assert prompt, shown
        return shown.decode()

    def type(self, line):
        os.write(self._descriptor, f"{line}\n".encode())

    def result(self):
        eventually(lambda: self.read() is None or self._process.poll() is not None, "the end")
        return json.loads(self._process.stdout.read())


@contextmanager
def debugging(ways, *words):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [FANFOLD, "run", "job.py", "stops", "--args", json.dumps(ways), "--json", *words],
        env=os.environ | {"TERM": "xterm"},
        stdin=theirs,
        stdout=subprocess.PIPE,
        stderr=theirs,
    ) as process:
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("on", ["local", "moto"])
def test_workers_take_turns_at_the_terminal_and_none_times_out_there(on):
    with debugging(["builtin", "pdb"], "--workers", "2", "--on", on) as terminal:
        for seconds in (2.2, 0):
            assert "stop_at_a_breakpoint()" in terminal.prompt()
            time.sleep(seconds)  # past the time-out of both, and several redraws
            terminal.type("p secret")
            assert terminal.prompt().split() == ["p", "secret", "42"]
            terminal.type("secret += 1")
            terminal.prompt()
            terminal.type("continue")
        assert terminal.result()["output"] == [[43, 1], [43, 1]]


def test_a_step_out_of_a_worker_goes_on_and_a_quit_is_not_retried():
    with debugging(["builtin", "builtin"], "--workers", "1") as terminal:
        for line in ("return", "next", "quit"):
            terminal.prompt()
            terminal.type(line)
        run = terminal.result()
    assert run["output"] == [[42, 1]]
    assert [(each["code"], each["message"]) for each in run["errors"]] == [
        ("permanent", "The debugger was quit.")
    ]
