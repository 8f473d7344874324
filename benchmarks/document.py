"""Writes figures into docs/explanation/performance.md, between the markers of their section."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from fanfold.cli.local.workers import usable_cores

ROOT = Path(__file__).parent.parent
_PAGE = ROOT / "docs" / "explanation" / "performance.md"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def judged(figure: str, met: bool) -> str:
    return figure if met else f"**{figure} (missed)**"


def hardware() -> str:
    """With the load before the section, which shows whether the machine was quiet."""
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    return (
        f"Measured on {date.today()}: {usable_cores()} cores of "
        f"{model[1] if model else platform.machine()}, {platform.system()}, "
        f"Python {platform.python_version()}, load average {os.getloadavg()[0]:.1f} at the start."
    )


def rewrite(section: str, text: str) -> None:
    opening, closing = f"<!-- {section} -->", f"<!-- /{section} -->"
    before, rest = _PAGE.read_text().split(opening)
    _, after = rest.split(closing)
    _PAGE.write_text(f"{before}{opening}\n{text}\n{closing}{after}")
