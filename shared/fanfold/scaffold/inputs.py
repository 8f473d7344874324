"""Reads `inputFields`: the fields of each process type's input."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fanfold.core.failures import storable
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import folded, near_miss
from fanfold.scaffold.names import field_names
from fanfold.sdk.definition_file import known_fields, process_map

KEY = "inputFields"
# Each type by a value of it, which examples and tests then use.
_SAMPLES = {"string": "text", "int": 1, "long": 1, "double": 1.5, "boolean": True}


@dataclass(frozen=True)
class Field:
    name: str
    identifier: str
    sample: object

    @property
    def annotation(self) -> str:
        return type(self.sample).__name__

    @property
    def aliased(self) -> bool:
        return self.identifier != self.name


def input_fields(document: Any, path: Path) -> dict[str, list[Field]]:
    """By process type, from the map at the top of the file and from inside each definition."""
    top = _declared(document, str(path)) or {}
    if not isinstance(top, dict):
        raise Invalid(f"The {KEY} at the top of {path} must map each process type to its fields.")
    inside = [
        (owner, _declared(members, f"The process type {owner!r} in {path}"))
        for owner, members in process_map(document, path).items()
    ]
    samples: dict[str, dict[str, object]] = {}
    for owner, declared in [*top.items(), *inside]:
        where = f"The {KEY} of {owner!r} in {path}"
        for name, sample in _samples(declared or {}, where):
            if type(samples.setdefault(owner, {}).setdefault(name, sample)) is not type(sample):
                raise Invalid(f"{where} give {name!r} two different types.")
    return {
        owner: [Field(name, each, fields[name]) for name, each in field_names(fields).items()]
        for owner, fields in samples.items()
    }


def _declared(members: Any, where: str) -> Any:
    known = known_fields(members, [KEY], where)
    for key in members:
        if near_miss(folded(key), [folded(KEY)]):
            raise Invalid(f"{where} has the unknown key {key!r}: write {KEY!r}.")
    return known.get(KEY)


def _samples(declared: Any, where: str) -> Iterator[tuple[str, object]]:
    if isinstance(declared, dict):
        pairs = list(declared.items())
    elif isinstance(declared, list) and all(isinstance(each, dict) for each in declared):
        entries = [known_fields(each, ["name", "type"], where) for each in declared]
        pairs = [(each.get("name"), each.get("type")) for each in entries]
    else:
        raise Invalid(f'{where} must be like {{"FIELD": "string"}}.')
    for name, kind in pairs:
        if not isinstance(name, str) or not name or storable(name) != name:
            raise Invalid(f"{where} have a field whose name, {name!r}, is not usable text.")
        sample = _SAMPLES.get(str(kind).strip().lower())
        if sample is None:
            raise Invalid(
                f"{where} give {name!r} the type {kind!r}, "
                f"which is not one of: {', '.join(_SAMPLES)}."
            )
        yield name, sample
