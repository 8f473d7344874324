"""The Python that a bundle is for."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from uv import find_uv_bin

_HOST_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


@dataclass(frozen=True)
class Target:
    version: str
    platform: str | None  # in uv's words; `None` for this machine
    arm: bool

    @cached_property
    def interpreter(self) -> str | None:
        """A Python of this version on this machine. Bytecode does not depend on the platform."""
        if self.version == _HOST_VERSION:
            return sys.executable
        find = [find_uv_bin(), "python", "find", "--no-project", "--no-python-downloads"]
        found = subprocess.run([*find, self.version], capture_output=True, text=True, check=False)
        return shutil.which(found.stdout.strip()) if found.returncode == 0 else None

    def compile(self, folder: Path) -> None:
        if self.interpreter is None:
            return
        # A zip loses modification times, so bytecode that checked them would never be used.
        # A file that does not compile, such as a template, is no fault: it ships as it is.
        options = ["-qq", "--invalidation-mode", "unchecked-hash", "-s", str(folder)]
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        subprocess.run(
            [self.interpreter, "-W", "ignore", "-m", "compileall", *options, str(folder)],
            env={**environment, "PYTHONHASHSEED": "0"},
            check=False,
        )


LAMBDA = Target("3.13", "aarch64-manylinux_2_34", arm=True)  # Amazon Linux 2023 has glibc 2.34
HOST = Target(_HOST_VERSION, None, arm=platform.machine() in ("arm64", "aarch64"))
