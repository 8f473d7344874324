"""Refuses the options of a process type that can have no effect, and names what was meant.

These rules are for what is being declared or edited. What is already stored runs as it is.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from fanfold.core.definitions import DEFAULT_BACKOFF, Definition, Role
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import near_miss

# Gives a field of `Definition` the name under which the user wrote it.
Spelling = Callable[[str], str]

# The parameters of `App.process` that are not named after their fields.
PARAMETERS = {
    "parent_process_type": "parent",
    "predecessor_process_type": "after",
    "predecessor_when": "when",
    "predecessor_args": "receives",
}
# The field for each word that people write in its place.
SYNONYMS = {parameter: field for field, parameter in PARAMETERS.items()} | {
    "parent_type": "parent_process_type",
    "predecessor": "predecessor_process_type",
    "predecessor_type": "predecessor_process_type",
    "retry": "attempts",
    "retries": "attempts",
    "max_retries": "attempts",
    "max_attempts": "attempts",
    "retry_delay": "backoff",
    "backoff_seconds": "backoff",
    "timeout_seconds": "timeout",
    "concurrency": "max_concurrency",
    "max_errors": "max_failures",
    "configuration": "config",
}


def in_python(field: str) -> str:
    return f"{PARAMETERS.get(field, field)}="


def asks_for_a_wait(backoff: float) -> bool:
    """Where nothing is retried, a backoff below the default is met: there is no wait."""
    return backoff > DEFAULT_BACKOFF


@dataclass(frozen=True)
class OptionCheck:
    """Checks one process type against the others."""

    name: str
    definitions: Mapping[str, Definition]
    workers: Mapping[str, Collection[Role]]
    spell: Spelling
    # What an edit starts from. Its options are not the editor's mistakes: one who takes a
    # successor's predecessor away need not also reset `predecessorWhen`.
    base: Definition

    def refuse_mistakes(self) -> None:
        rules = (
            self._kind,
            self._leaf,
            self._external,
            self._retries,
            self._parent,
            self._predecessor,
        )
        for rule in rules:
            for mistake in rule():
                raise Invalid(f"The process type {self.name!r} {mistake}.")

    @property
    def _own(self) -> Definition:
        return self.definitions[self.name]

    def _sets(self, field: str) -> bool:
        default = Definition.model_fields[field].default
        return getattr(self._own, field) not in (default, getattr(self.base, field))

    def _can_split(self, name: str) -> bool:
        return not self.definitions[name].leaf or self._is_both_kinds(name)

    def _is_both_kinds(self, name: str) -> bool:
        """An external splitter may say of each child that it reports whether it is a leaf."""
        has_both_workers = {"executor", "splitter"} <= set(self.workers.get(name, ()))
        return has_both_workers and any(
            each.external and not each.leaf for each in self.definitions.values()
        )

    def _kind(self) -> Iterator[str]:
        if self._own.external or self._is_both_kinds(self.name):
            return
        leaf = self.spell("leaf")
        for role in self.workers.get(self.name, ()):
            if self._own.leaf and role != "executor":
                yield f"is a leaf, so its {role} would never run: give it an executor, or no {leaf}"
            if not self._own.leaf and role == "executor":
                yield (
                    f"is not a leaf, so its executor would never run: give it a splitter, "
                    f"or no {leaf}"
                )

    def _leaf(self) -> Iterator[str]:
        if self._can_split(self.name):
            return
        parent = self._own.parent_process_type
        move = f"put it on its parent {parent!r}" if parent else "put it on its parent"
        # With no workers to go by, it may be a leaf only because nothing names it as a parent.
        unsure = not self.workers.get(self.name)
        split = f", or set {self.spell('leaf')} to false if it splits" if unsure else ""
        if self._sets("max_concurrency"):
            limit = f", or cap its attempts across runs with a named {self.spell('limit')}"
            yield (
                f"is a leaf, and {self.spell('max_concurrency')} counts a type's children: "
                f"{move}{'' if self._own.external else limit}{split}"
            )
        if self._sets("max_failures"):
            yield (
                f"is a leaf, and {self.spell('max_failures')} counts a type's failed children: "
                f"{move}, or cap its own tries with {self.spell('attempts')}{split}"
            )

    def _external(self) -> Iterator[str]:
        if not self._own.external:
            return
        if self._own.limit is not None:
            yield (
                "is external, so a limit cannot pace its workers: "
                f"set {self.spell('max_concurrency')} on its parent instead"
            )
        if self._sets("pool"):
            yield (
                f"is external, so nothing of it runs in a pool: remove {self.spell('pool')}, "
                "or give it to the subscriber of WorkRequested"
            )

    def _retries(self) -> Iterator[str]:
        if not (self._sets("backoff") and asks_for_a_wait(self._own.backoff)):
            return
        backoff = self.spell("backoff")
        if self._own.external:
            yield (
                f"is external, so each attempt starts as the last times out, with no {backoff}: "
                f"set {self.spell('timeout')} instead"
            )
        if self._own.allowed_attempts == 1:
            yield (
                f"has one attempt, so {backoff} never applies: "
                f"remove it, or raise {self.spell('attempts')}, which counts the first too"
            )

    def _parent(self) -> Iterator[str]:
        link, after = self.spell("parent_process_type"), self.spell("predecessor_process_type")
        parent = self._own.parent_process_type
        if parent and self._sets("parent_process_type") and not self._can_split(parent):
            yield (
                f"has {link} {parent!r}, which is a leaf and starts "
                f"no children: make that a type that splits, or follow it with {after}"
            )
        if self._sets("leaf") and not self._can_split(self.name):
            for child, each in self.definitions.items():
                if each.parent_process_type == self.name:
                    yield (
                        f"is a leaf, so it cannot be the {link} of {child!r}: "
                        f"make it a type that splits, or have {child!r} follow it with {after}"
                    )

    def _predecessor(self) -> Iterator[str]:
        after = self.spell("predecessor_process_type")
        predecessor = self._own.predecessor_process_type
        if predecessor is None:
            for field in filter(self._sets, ("predecessor_when", "predecessor_args")):
                yield f"has {self.spell(field)}, which needs {after}"
        elif self._sets("predecessor_process_type"):
            others = (each for each in self.definitions if each != self.name)
            if meant := near_miss(predecessor, others):
                yield f"has {after} {misspelt_type(predecessor, meant)}"


def misspelt_type(name: str, meant: str) -> str:
    """An undefined type is allowed, as work done elsewhere, unless it looks like a slip."""
    return (
        f"{name!r}, which is not defined: write {meant!r}, "
        f"or declare {name!r} as an external type if its work is done elsewhere"
    )
