"""Stops a whole store at its first lasting failure."""

from fanfold.engine.store.errors import StoreFailed


class Health:
    """Shared by a database and its blobs.

    Otherwise a blob that finds no room would be saved, in a row that does, as its worker's failed
    attempt. Once nothing more is saved, the store is as a kill would have left it.
    """

    def __init__(self, name: object = "The state") -> None:
        self._name = name
        self._failure: StoreFailed | None = None

    @property
    def failed(self) -> bool:
        return self._failure is not None

    def check(self) -> None:
        if self._failure:
            raise StoreFailed(str(self._failure), intact=self._failure.intact)

    def fail(self, cause: object, *, intact: bool = True) -> StoreFailed:
        """Returns the exception to raise."""
        message = f"{self._name} cannot be used as a database: {cause}."
        self._failure = self._failure or StoreFailed(message, intact=intact)
        return self._failure
