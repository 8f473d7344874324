"""One type of process, with its workers, and the children that a splitter makes of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from fanfold.core.definitions import Definition, Role
from fanfold.core.options import Spelling, in_python
from fanfold.core.refusals import Invalid
from fanfold.sdk.binding import Binding

F = TypeVar("F", bound=Callable[..., Any])
N = TypeVar("N", bound=str | None)


@dataclass(frozen=True, slots=True)
class Child:
    """What a splitter yields. `ProcessType.child` makes one."""

    type: str
    input: Any = None
    key: str | None = None


class ProcessType:
    """One kind of node in a job's tree. Its decorators return the function unchanged."""

    def __init__(self, name: str, definition: Definition, spelling: Spelling = in_python) -> None:
        self.name = name
        self.definition = definition
        self.spelling = spelling
        self.workers: dict[Role, Binding] = {}

    def child(self, input: Any = None, *, key: str | int | None = None) -> Child:
        """A child of this type. An operator can find it by its `key`."""
        return Child(self.name, input, None if key is None else str(key))

    def splitter(self, function: F) -> F:
        """Takes the input and yields children, the same ones in the same order on each attempt."""
        return self._register("splitter", function)

    def executor(self, function: F) -> F:
        """Takes the input and returns the output. A type that has one is a leaf."""
        return self._register("executor", function)

    def aggregator(self, function: F) -> F:
        """Takes the children's outputs, then optionally the input, and returns the output."""
        return self._register("aggregator", function)

    def _register(self, role: Role, function: F) -> F:
        if self.definition.external:
            raise Invalid(
                f"The process type {self.name!r} is external, so its {role} would never run: "
                f"remove {self.spelling('external')}, or subscribe to WorkRequested."
            )
        if role in self.workers:
            raise Invalid(
                f"The process type {self.name!r} already has the {self.workers[role].name}."
            )
        self.workers[role] = Binding(function, role)
        return function

    def __repr__(self) -> str:
        return f"<ProcessType {self.name}>"


def name_of(process_type: ProcessType | N) -> str | N:
    return process_type.name if isinstance(process_type, ProcessType) else process_type
