"""Finds the JSON objects on a line, which may hold a whole file of them, end to end."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fanfold.sources.text import LINE_END

# Where one object ends and the next begins. In valid JSON, `}{"` is either that, or the end of a
# string. A string is followed by one of `,:}]`, and the next one comes after one of `,:[{`. So a
# key that starts or ends otherwise settles it, and a cut needs no parsing from the line's start.
_JOINT = r"""\}(?:[ \t]|%s){0,64}(?=\{[ \t]{0,64}"(?:[^\s,:}\]]|[^"\r\n]{0,200}[^"\s,:\[{]"))"""
_TEXT_JOINT = re.compile(_JOINT % "\ufeff", re.ASCII)
RECORD_END = re.compile(LINE_END.pattern + b"|" + (_JOINT % r"\xef\xbb\xbf").encode())

# Files that were joined with `cat` keep their byte-order marks.
_GAP = re.compile(r"[ \t\ufeff]*")
# As the lines of an array or of indented JSON do, and a torn record that ran into the next.
_PART_OF_MORE = re.compile(r'\A[\s"}\],]|.\{|[,{]\Z|\A\[\Z')
_DECODER = json.JSONDecoder()


class Invalid(NamedTuple):
    text: str
    cause: str

    @property
    def may_hold_objects(self) -> bool:
        return _PART_OF_MORE.search(self.text) is not None


def records(line: str) -> Iterable[dict[str, Any] | Invalid]:
    """The line's objects. Damage spoils only what lies between two joints."""
    line = line.rstrip()
    try:
        value, end = _DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        return _joined(line)
    return [value] if end == len(line) and isinstance(value, dict) else _joined(line)


def _joined(line: str) -> Iterator[dict[str, Any] | Invalid]:
    start = 0
    for joint in _TEXT_JOINT.finditer(line):
        yield from _between_joints(line[start : joint.end()])
        start = joint.end()
    yield from _between_joints(line[start:])


def _between_joints(text: str) -> list[dict[str, Any]] | list[Invalid]:
    """One object, or several if a joint is not certain, as the one before `{}` is not."""
    objects = []
    end = 0
    while (start := _past_gap(text, end)) < len(text):
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            found = repr(text[error.pos : error.pos + 40]) if text[error.pos :] else "its end"
            return [Invalid(text, f"this is not JSON ({error.msg}: {found})")]
        except (ValueError, RecursionError) as error:
            return [Invalid(text, f"this JSON is too long or too deep to read ({error})")]
        if not isinstance(value, dict):
            return [Invalid(text, f"this is not a JSON object ({text[start : start + 40]})")]
        objects.append(value)
    return objects


def _past_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def is_document(start: str, is_whole: bool) -> bool:
    """Whether a file that starts so is an array, or has a value that spans lines."""
    start = start.strip()
    try:
        value, end = _DECODER.raw_decode(start)
    except json.JSONDecodeError as error:
        # A value that is longer than `start` is valid for most of it, and then breaks off.
        breaks_off = not is_whole and error.pos > len(start) // 2
        return breaks_off and (start.startswith("[") or error.lineno > 2)
    except (ValueError, RecursionError):
        return False
    is_only_an_array = isinstance(value, list) and end == len(start) and "{" in start
    return is_only_an_array or "\n" in start[:end]
