"""Writes the state machine's diagram into the docs."""

import re
from pathlib import Path

from fanfold.core.process.machine import diagram

PAGE = Path(__file__).parents[2] / "docs" / "explanation" / "concepts.md"


def current():
    return re.sub(
        r"```mermaid\n.*?```", f"```mermaid\n{diagram()}\n```", PAGE.read_text(), flags=re.S
    )


if __name__ == "__main__":
    PAGE.write_text(current())
