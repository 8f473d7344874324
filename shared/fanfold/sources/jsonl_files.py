"""Cuts JSON Lines into chunks, and reads a chunk's objects."""

from collections.abc import Iterable, Iterator
from typing import Any

from fanfold.sources import json_records
from fanfold.sources.chunks import DEFAULT_SIZE, MAX_ROW_SIZE, Chunk, cut, require_integer
from fanfold.sources.cursors import Checkpoints
from fanfold.sources.json_records import Invalid
from fanfold.sources.objects import Location
from fanfold.sources.text import Text

_SAMPLE_BYTES = 128 * 1024
_FORMAT = "JSON Lines has each object whole on one line"


class JsonlChunk(Chunk, frozen=True):
    """Some whole objects of a JSON Lines file."""

    skip_invalid: bool = False

    def rows(self) -> Iterator[dict[str, Any]]:
        """The objects on each line that is not blank."""
        for number, line in enumerate(self._lines(), self.line):
            for record in json_records.records(line):
                if isinstance(record, dict):
                    yield record
                elif not self.skip_invalid:
                    raise self._problem(number, f"{record.cause}. {_remedy(record, number)}")


def _remedy(record: Invalid, line: int) -> str:
    if record.may_hold_objects:
        return f"Mend it: {_FORMAT}, and nothing between objects."
    if "{" in record.text:
        return "Mend it: skip_invalid= would drop this object."
    if line == 1:
        return "If it is a title, pass skip_lines=1, or skip_invalid=True to drop all such lines."
    return "Pass skip_invalid=True to drop such lines."


class _Cutter:
    def __init__(self, text: Text, skip_lines: int, skip_invalid: bool) -> None:
        self._text = text
        self._skip_invalid = skip_invalid
        text.skip_lines(skip_lines)
        self._refuse_document()
        if not skip_invalid:
            self._check_start()

    def take(self, size: int) -> bytes:
        line = self._text.line
        data = self._text.take(size, json_records.RECORD_END)
        self._text.decode(data, line)
        return data

    def chunk(self, data: bytes, **reference: Any) -> JsonlChunk | None:
        if not data.strip(b"\r\n"):
            return None
        return JsonlChunk(**reference, skip_invalid=self._skip_invalid)

    def _refuse_document(self) -> None:
        """Dropping the invalid lines of such a file would leave no rows, or the wrong ones."""
        text = self._text
        head = text.head(_SAMPLE_BYTES)
        if json_records.is_document(
            head.decode(text.encoding, "replace"), len(head) < _SAMPLE_BYTES
        ):
            raise text.problem(
                text.line,
                f"this is a JSON array, or JSON that is spread over lines. {_FORMAT}: "
                "`jq -c '.[]'` rewrites an array so, and `jq -c .` other JSON.",
            )

    def _check_start(self) -> None:
        """If the first line is invalid, an error must not advise skipping a file full of such."""
        text = self._text
        lines = text.peek(_SAMPLE_BYTES, json_records.RECORD_END).splitlines()
        first_invalid: tuple[int, str] | None = None
        has_object = False
        for number, line in enumerate(lines, text.line):
            for record in json_records.records(text.decode(line, number)):
                if isinstance(record, dict):
                    if first_invalid is None:
                        return
                    has_object = True
                elif record.may_hold_objects or "{" in record.text:
                    raise text.problem(number, f"{record.cause}. {_remedy(record, number)}")
                else:
                    first_invalid = first_invalid or (number, record.cause)
        if first_invalid and not has_object:
            number, cause = first_invalid
            raise text.problem(number, f"{cause}, and no object follows it. {_FORMAT}.")


def jsonl_chunks(
    url: Location | Iterable[Location],
    size: int = DEFAULT_SIZE,
    *,
    encoding: str = "utf-8",
    skip_lines: int = 0,
    skip_invalid: bool = False,
    max_row_size: int = MAX_ROW_SIZE,
    ctx: Checkpoints | None = None,
) -> Iterator[JsonlChunk]:
    """Cuts one or several JSON Lines files, plain or gzip, into chunks of about `size` bytes.

    Objects may also follow each other with no line end, as Firehose writes them.
    `skip_invalid` drops the lines that are not JSON objects. The rest is as in `csv_chunks`.
    """
    require_integer("skip_lines", skip_lines, at_least=0)
    return cut(
        url,
        lambda text: _Cutter(text, skip_lines, skip_invalid),
        size=size,
        encoding=encoding,
        max_row_size=max_row_size,
        ctx=ctx,
    )
