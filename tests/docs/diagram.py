"""Writes the state machines' diagrams into the docs."""

import re
from pathlib import Path

from fanfold.core.process import machine as process
from fanfold.core.tally import machine as tally

FOLDER = Path(__file__).parents[2] / "docs" / "explanation"
DIAGRAMS = {FOLDER / "concepts.md": process.diagram, FOLDER / "architecture.md": tally.diagram}


def current(page):
    block = f"```mermaid\n{DIAGRAMS[page]()}\n```"
    return re.sub(r"```mermaid\n.*?```", block, page.read_text(), flags=re.S)


if __name__ == "__main__":
    for page in DIAGRAMS:
        page.write_text(current(page))
