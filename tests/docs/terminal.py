"""Types a page's `console` blocks, as its reader would."""

import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

# These read what the server does in the background, so a reader may have to ask twice.
_READS = re.compile(r"fanfold (list|manager (show|events))\b")
_PATIENCE = 30


class Terminal(ExitStack):
    def __init__(self, folder, url):
        super().__init__()
        self.folder = folder
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = os.environ | {
            "PATH": path,
            "FANFOLD_URL": url,
            "no_proxy": "127.0.0.1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # ours take seconds, and a reader has none
        }

    def follow(self, transcript):
        for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
            command, *shown = step.splitlines()
            if command.startswith("fanfold dev "):
                self._serve(command)
            else:
                self.run(command, shown)

    def run(self, command, shown=()):
        """Each command has a shell of its own, so a page's `export` cannot change the server."""
        deadline = time.monotonic() + (_PATIENCE if _READS.match(command) else 0)
        status = 1 if any("PROCESSED_WITH_ERRORS" in line for line in shown) else 0
        while True:
            ran = subprocess.run(
                command,
                shell=True,
                cwd=self.folder,
                env=self.environment,
                capture_output=True,
                text=True,
            )
            printed = ran.stderr + ran.stdout
            missing = [line for line in shown if not _has_line(printed, line)]
            if (ran.returncode, missing) == (status, []):
                return
            assert time.monotonic() < deadline, (
                f"`{command}` exited with {ran.returncode}, and lacks {missing}:\n{printed}"
            )

    def _serve(self, command):
        server = subprocess.Popen(
            [*shlex.split(command), "--port", "0"],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.enter_context(server)
        self.callback(server.terminate)
        self.environment["FANFOLD_URL"] = server.stdout.readline().split()[-1]


def _has_line(printed, shown):
    """An ellipsis stands for any text, and a space for any number of them."""
    pattern = re.escape(shown.strip()).replace("…", ".*").replace(r"\ ", " +")
    return re.search(f"^ *{pattern}$", printed, re.M)
