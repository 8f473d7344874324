"""The tests' side of `programs/interrupted.py`."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.upgrade.programs.interrupted import COPY as TODAY


@dataclass(frozen=True)
class Notes:
    folder: Path

    @property
    def variables(self):
        return {"NOTES": str(self.folder)}

    def let_today_finish(self):
        (self.folder / "upgraded").write_text(TODAY)

    def released(self, name):
        return [each for each in self._of(name) if each["copy"] != TODAY]

    def today(self, name):
        return [each for each in self._of(name) if each["copy"] == TODAY]

    def assert_carried_on(self, name):
        """Both copies of Fanfold ran this worker, and gave it one id and one idempotency key."""
        assert self.released(name), f"The release never ran {name}."
        assert self.today(name), f"Today's code never ran {name}."
        assert len({(each["id"], each["key"]) for each in self._of(name)}) == 1, self._of(name)

    def _of(self, name):
        path = self.folder / "notes.jsonl"
        *whole_lines, _ = (path.read_text() if path.exists() else "").split("\n")
        return [each for each in map(json.loads, whole_lines) if each["name"] == name]
