import shutil
from pathlib import Path

import pytest

from tests.cli.shell import Shell


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds the app as `job.py`. Variables that would hide a fault are unset."""
    for name in ("PYTHONUNBUFFERED", "PYTHONHASHSEED", "PYTHONBREAKPOINT"):
        monkeypatch.delenv(name, raising=False)
    shutil.copy(Path(__file__).with_name("jobs.py"), tmp_path / "job.py")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def fanfold(folder):
    with Shell(folder) as shell:
        yield shell
