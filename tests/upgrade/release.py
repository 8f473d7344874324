"""The released commit, taken from git."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(__file__).with_name("programs")
COMMIT = "4bd153b"
PACKAGES = ("shared", "functions", "infra")


@dataclass(frozen=True)
class Release:
    root: Path

    @staticmethod
    def unpacked(folder):
        wanted = [*PACKAGES, "README.md", "docs", "examples", "cdk.json"]
        archive = subprocess.run(["git", "archive", COMMIT, *wanted], cwd=ROOT, capture_output=True)
        assert archive.returncode == 0, (
            f"These tests need the released commit {COMMIT}, and so a clone with its history. "
            f"In a shallow one, run `git fetch --unshallow`.\n{archive.stderr.decode()}"
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        return Release(folder)

    @property
    def variables(self):
        """With these, Python finds the released packages before the installed ones."""
        return {"PYTHONPATH": ":".join(str(self.root / each) for each in PACKAGES)}

    def pages(self):
        return [self.root / "README.md", *sorted(self.root.glob("docs/*.md"))]
