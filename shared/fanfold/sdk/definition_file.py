"""Reads `defs.json` and the other JSON files that people write by hand."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from fanfold.core.definitions import Definition, Name, checked
from fanfold.core.options import SYNONYMS
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import folded, refuse_misspelt_keys
from fanfold.sdk.errors import seconds_of


def read_json(path: Path) -> Any:
    def refuse_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            if key in members:
                raise Invalid(f"{path} has the duplicate key {key!r}.")
            members[key] = value
        return members

    try:
        return json.loads(
            path.read_bytes(),
            object_pairs_hook=refuse_duplicates,
            parse_float=_finite,
            parse_constant=_finite,
        )
    except Invalid:
        raise
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not valid JSON: {error}.") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def known_fields(members: Any, names: Iterable[str], where: str) -> dict[str, Any]:
    """The members that are among `names` in any letter case. Null counts as absent."""
    if not isinstance(members, dict):
        raise Invalid(f"{where} must be an object.")
    spelled = {folded(name): name for name in names}
    known: dict[str, Any] = {}
    for key, value in members.items():
        name = spelled.get(folded(key))
        if name is None or value is None:
            continue
        if name in known:
            raise Invalid(f"{where} has the duplicate key {key!r}, another spelling of {name!r}.")
        known[name] = value
    return known


def unknown_keys(members: dict[str, Any], names: Iterable[str]) -> list[str]:
    """The keys that `known_fields` passes over."""
    spelled = set(map(folded, names))
    return [key for key in members if folded(key) not in spelled]


def read_definitions(path: Path) -> dict[str, Definition]:
    return definitions_in(read_json(path), path)


def process_map(document: Any, path: Path) -> dict[str, Any]:
    found = known_fields(document, ["processMap"], str(path)).get("processMap")
    if not isinstance(found, dict):
        raise Invalid(f'{path} must be an object like {{"processMap": {{"TYPE": {{...}}}}}}.')
    return found


def definitions_in(document: Any, path: Path) -> dict[str, Definition]:
    definitions = {}
    for name, members in process_map(document, path).items():
        where = f"The process type {name!r} in {path}"
        fields = known_fields(members, map(to_camel, Definition.model_fields), where)
        refuse_misspelt_keys(members, Definition, SYNONYMS, where)
        _refuse_half_a_successor(fields, where)
        for key, value in fields.items():
            if key in ("predecessorArgs", "predecessorWhen"):
                fields[key] = str(value).upper()
            elif isinstance(value, float) and value.is_integer():
                fields[key] = int(value)  # JSON does not tell 5.0 from 5
        definitions[name] = checked_definition(name, fields, where)
    return definitions


def _refuse_half_a_successor(fields: dict[str, Any], where: str) -> None:
    if "predecessorProcessType" not in fields:
        for key in ("predecessorWhen", "predecessorArgs"):
            if key in fields:
                raise Invalid(f"{where} has {key}, which needs predecessorProcessType.")
    elif "predecessorWhen" not in fields:
        raise Invalid(
            f"{where} has predecessorProcessType, so it needs "
            'predecessorWhen: "SUCCESS", "FAILURE" or "ALWAYS".'
        )


def check_name(name: object, where: str) -> None:
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise Invalid(f"{where} needs a name of 1 to 128 characters, without / % ? or #.") from None


def checked_definition(name: str, fields: dict[str, Any], where: str) -> Definition:
    """A field that is `None` is not given."""
    check_name(name, where)
    given = {field: value for field, value in fields.items() if value is not None}
    times = {field: seconds_of(given[field]) for field in ("backoff", "timeout") if field in given}
    return checked(Definition, given | times, where)
