"""A failure of the store that trying again will not cure."""

from fanfold.core.refusals import Refusal


class StoreFailed(Refusal):
    """`intact` says that what was saved before it can still be used, as after a full disk."""

    def __init__(self, message: str, *, intact: bool) -> None:
        super().__init__(message)
        self.intact = intact
