"""Puts what users and workers wrote on a terminal, as text and nothing more."""

import os
import re
import shlex
import sys
from datetime import datetime

import click

from fanfold.engine.store import exact_json

# What a terminal would obey, what reverses the text around it, and what UTF-8 cannot hold.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def inert(text: str) -> str:
    """Spells control characters out, as JSON would. Line breaks and tabs stay."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def line(text: str, width: int = 200) -> str:
    """One inert line of at most `width` characters."""
    flat = " ".join(inert(text[: width * 4]).split())
    return flat if len(flat) <= width else flat[: width - 1] + "…"


def sentence(text: str) -> str:
    flat = line(text, 2_000)
    return flat if flat.endswith((".", "?", "?)")) else flat + "."


def as_json(value: object, indent: int | None = None) -> str:
    return inert(exact_json.dumps(value, ensure_ascii=False, indent=indent))


def is_live() -> bool:
    """Whether standard error is a terminal that can redraw."""
    return sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


def say(text: str, colour: str | None = None) -> None:
    """Tells the person, on standard error."""
    click.secho(inert(text), fg=colour, err=True)


def print_json(value: object) -> None:
    """As the API would show it: on one line for a script, and indented for a person."""
    from fanfold.api.json_text import render

    text = render(value)
    click.echo(as_json(exact_json.loads(text), 2) if sys.stdout.isatty() else text)


def command(*words: object) -> str:
    """A call of `fanfold` that can be pasted into a shell."""
    return shlex.join(["fanfold", *map(str, words)])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(seconds, 0):.1f} s"
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min {rest:02} s"


def when(time: datetime | None) -> str:
    """In this machine's time zone."""
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}" if time else ""
