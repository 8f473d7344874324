"""For a sender that does not have the app: takes each record to be received as its own class."""

from contextlib import suppress
from functools import lru_cache

from pydantic import PydanticUserError

from fanfold.core.failures import Code
from fanfold.sdk.values.encoder import Unconvertible, encoded
from fanfold.sdk.values.parts import build_of, parts_of
from fanfold.sdk.values.receiver import Receiver


def refuse_changed_records(value: object, what: str) -> None:
    if build_of(value).form not in ("record", "root"):
        for part in parts_of(value).values():
            refuse_changed_records(part, what)
        return
    cls: type = type(value)
    change = None
    with suppress(Unconvertible, PydanticUserError):  # its receiver may ask for something else
        change = _receiver(cls).change_in(value, encoded(value, what))
    if change:
        message = f"{what} holds a {cls.__name__} that would change on its way: {change}."
        raise Unconvertible(Code.BAD_OUTPUT, message)


@lru_cache(maxsize=256)
def _receiver(cls: type) -> Receiver:
    return Receiver(cls, "worker")
