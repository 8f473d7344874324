"""Why a row cannot be read or written."""

from fanfold.core.refusals import Refusal


class StoreFailed(Refusal):
    """`intact` says that what was saved before it can still be used, as after a full disk."""

    def __init__(self, message: str, *, intact: bool) -> None:
        super().__init__(message)
        self.intact = intact


class Unreadable(Exception):
    """A row or message that this release cannot make sense of."""


class Contended(Exception):
    """A row changed under every try. The message that asked for the write comes again."""
