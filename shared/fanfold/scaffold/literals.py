"""Keeps a user's text as text in each language, laid out as the project's formatter would."""

import json
import re
import shlex
from typing import Any

LINE_LENGTH = 100


def python(value: Any, indent: int = 0) -> str:
    """A literal for a JSON value. Its trailing commas keep the formatter from joining lines."""
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, dict) and value:
        items = [f"{_string(key)}: {python(each, indent + 4)}" for key, each in value.items()]
        return _exploded("{", items, "}", indent)
    if isinstance(value, list) and value:
        return _exploded("[", [python(each, indent + 4) for each in value], "]", indent)
    return repr(value).replace("e+", "e")


def _string(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + "".join("\\" + c if c == quote else repr(c)[1:-1] for c in text) + quote


def _exploded(opening: str, items: list[str], closing: str, indent: int) -> str:
    lines = [f"{' ' * (indent + 4)}{item}," for item in items]
    return "\n".join([opening, *lines, " " * indent + closing])


def unwrapped(statement: str) -> str:
    """Keeps the formatter off a line that may be too wide. Its bytes bound its width."""
    too_wide = len(statement.encode()) > LINE_LENGTH
    return f"{statement}  # fmt: skip" if too_wide else statement


def json_text(value: Any, indent: int | None = None) -> str:
    """For text without control characters, this is also a TOML string."""
    return json.dumps(value, indent=indent, ensure_ascii=False)


def code_span(text: str) -> str:
    """Markdown in which nothing of one line of `text` is markup."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if text.strip(" ") and {text[0], text[-1]} & {"`", " "} else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def shell_call(process_type: str, args: Any) -> str:
    """The end of a command that runs a process type."""
    options = [] if args is None else ["--args", json_text(args)]
    looks_like_option = process_type.startswith("-")
    return shlex.join(
        [*options, "--", process_type] if looks_like_option else [process_type, *options]
    )
