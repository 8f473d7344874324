"""Users' values. The engine holds each as JSON text or, if large, as `@` and a blob's name."""

import hashlib
import json
import re
from itertools import accumulate

from fanfold.core.refusals import Invalid, TooLarge
from fanfold.engine.settings import Settings
from fanfold.engine.store import exact_json
from fanfold.engine.store.ports import Blobs

INLINE_BYTES = 8 * 1024  # a blob costs as much to write as 8 KB of row
SHOWN_BYTES = 256 * 1024  # past this, an answer holds a link in place of the value

_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\[\]{}"]++')
_DEPTHS = {"[": 1, "{": 1, "]": -1, "}": -1}
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


def to_text(plain: object) -> str:
    """ASCII JSON, which carries any Unicode and any integer through every store and queue."""
    # Setting the encoder up costs ten times as much as writing an integer.
    return repr(plain) if type(plain) is int else _ENCODER.encode(plain)


def to_exact_text(plain: object) -> str:
    """Likewise, for JSON that a caller wrote, whose numbers keep their digits."""
    return exact_json.dumps(plain, separators=(",", ":"), allow_nan=False)


def is_blob(value: str) -> bool:
    return value.startswith("@")


def blob_name(value: str) -> str:
    return value[1:]


def size_of(value: str) -> int:
    return int(value.rpartition("-")[2]) if is_blob(value) else len(value)


def shown_blob_bytes(*values: str) -> int:
    return sum(size for size in map(size_of, filter(is_blob, values)) if size <= SHOWN_BYTES)


def splice(plain: dict[str, object], **texts: str) -> str:
    """A JSON object of `plain` and of values that are JSON text already, and may be huge."""
    members = {name: to_text(value) for name, value in plain.items()} | texts
    return "{" + ",".join(f'"{name}":{text}' for name, text in members.items()) + "}"


class Values:
    def __init__(self, blobs: Blobs, settings: Settings) -> None:
        self._blobs = blobs
        self._settings = settings

    def accept(self, tenant: str, owner: str, plain: object) -> str:
        """Checks and stores a value that a caller gave as plain JSON."""
        return self.store(tenant, owner, self.checked(self.encoded(plain)))

    def encoded(self, plain: object) -> str:
        try:
            return to_exact_text(plain)
        except RecursionError:
            raise self._too_deep() from None
        except (ValueError, TypeError) as error:
            raise Invalid(f"The value is not JSON: {error}.") from None

    def checked(self, text: str) -> str:
        limit = self._settings.max_value_bytes
        if len(text) > limit:
            raise TooLarge(
                f"A value of {len(text):,} bytes is past the limit of {limit:,} (max_value_bytes)."
            )
        levels = self._settings.max_nesting
        if len(text) > levels and text.count("[") + text.count("{") > levels:
            depths = accumulate(map(_DEPTHS.__getitem__, _NOT_BRACKETS.sub("", text)))
            if max(depths, default=0) > levels:
                raise self._too_deep()
        return text

    def store(self, tenant: str, owner: str, text: str) -> str:
        """The value for `text`. A blob is named by its content, so equal texts give equal values.

        It is also named by the run or trigger that owns it, which it therefore outlives.
        """
        if len(text) <= INLINE_BYTES:
            return text
        data = text.encode()
        name = f"{tenant}/{owner}/{hashlib.sha256(data).hexdigest()[:32]}-{len(data)}"
        self._blobs.put(name, data)
        return "@" + name

    def inherit(self, tenant: str, owner: str, value: str) -> str:
        """Gives `owner` a copy that lasts as long as it does."""
        if not is_blob(value):
            return value
        name = f"{tenant}/{owner}/{value.rpartition('/')[2]}"
        self._blobs.copy(blob_name(value), name)
        return "@" + name

    def text(self, value: str) -> str:
        return self._blobs.get(blob_name(value)).decode() if is_blob(value) else value

    def plain(self, value: str) -> object:
        return exact_json.loads(self.text(value))

    def shown(self, value: str, route: str) -> tuple[object, str | None]:
        """The value, or if it is large a link: the store's own, or else the API's `route`."""
        if size_of(value) <= SHOWN_BYTES:
            return self.plain(value), None
        return None, self._blobs.url(blob_name(value)) or route

    def _too_deep(self) -> TooLarge:
        levels = self._settings.max_nesting
        return TooLarge(f"A value is nested past the limit of {levels} levels (max_nesting).")
