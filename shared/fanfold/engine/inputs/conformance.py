"""Compares plain JSON with the outline of an annotation, for the API and for a worker alike."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator, ValidationError

from fanfold.core.shapes import Field, Outline, Path, Shape, Step, located
from fanfold.core.spelling import folded
from fanfold.engine.store.exact_json import Numeral

_SCALAR_MISMATCHES = {"bool_type", "float_type", "int_type", "string_type"}
_EXACT_INTEGERS = 2**53  # past this a float has lost digits
_SCALARS_TO_CHOOSE = 20
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?")
_SURROGATE = re.compile(r"\\ud[89a-f][0-9a-f]{2}")
_TAKES: dict[type, tuple[str, ...]] = {dict: ("record", "mapping"), list: ("sequence", "tuple")}
_CALLED = {"record": "an object", "mapping": "an object", "sequence": "a list", "tuple": "a list"}


def validated(validator: Any, text: str) -> Any:
    """What a pydantic core validator makes of JSON text. "5" is no int, and 5 is no date."""
    try:
        return validator.validate_json(text, strict=True, by_name=True)
    except ValidationError as error:
        if any(map(_is_mismatch, error.errors())):
            raise
        if error.errors()[0]["type"] == "json_invalid" and _SURROGATE.search(text):
            _refuse_mismatches(validator, _SURROGATE.sub(r"\\ufffd", text))
    # Strict parsing refuses lone surrogates, and all dates behind a "before" validator.
    return validator.validate_python(json.loads(text), by_name=True)


def _refuse_mismatches(validator: Any, text: str) -> None:
    try:
        validator.validate_json(text, strict=True, by_name=True)
    except ValidationError as error:
        if any(map(_is_mismatch, error.errors())):
            raise


def _is_mismatch(cause: Any) -> bool:
    """Whether JSON could have said it in the right type."""
    given = cause["input"]
    if cause["loc"][-1:] == ("[key]",):
        return False  # every key is a string
    if cause["type"] == "int_type" and isinstance(given, float):
        return abs(given) >= _EXACT_INTEGERS  # JSON does not tell 5.0 from 5
    return cause["type"] in _SCALAR_MISMATCHES or (
        cause["type"].startswith(("date", "time")) and not isinstance(given, str)
    )


class Unknown(NamedTuple):
    """A key that no field of its record is read from."""

    path: Path
    holder: dict[str, Any]
    record: Shape
    meant: str | None  # the absent field of which it is another spelling
    certain: bool  # false if a validator sees it first, and may use it

    @property
    def message(self) -> str:
        if self.meant:
            return located(self.path, f"there is no such field; write it as {self.meant}")
        names = [_usual_key(each) for each in self.record.fields]
        close = get_close_matches(str(self.path[-1]), names, 1)
        known = ", ".join(names[:20]) or "none"
        hint = f"did you mean {close[0]}?" if close else f"the fields are {known}"
        return located(self.path, f"there is no such field; {hint}")


@dataclass
class Findings:
    wrong: list[str] = field(default_factory=list)  # what validation is certain to refuse
    inexact: list[str] = field(default_factory=list)  # what it would take for something else
    ambiguous: list[str] = field(default_factory=list)  # what may be either of two classes
    unknown: list[Unknown] = field(default_factory=list)
    # Each changes the JSON in place, so that validation reads it as it was meant.
    edits: list[Callable[[], None]] = field(default_factory=list)

    @property
    def faults(self) -> tuple[bool, int]:
        """Orders the members of a union, best first."""
        is_forbidden = any(each.record.extra == "forbid" for each in self.unknown)
        return bool(self.wrong) or is_forbidden, len(self.unknown)

    @cached_property
    def unknown_paths(self) -> set[Path]:
        return {each.path for each in self.unknown}

    def extend(self, other: "Findings") -> None:
        for name in ("wrong", "inexact", "ambiguous", "unknown", "edits"):
            getattr(self, name).extend(getattr(other, name))


def review(outline: Outline, boxed: list[Any], scalars: int = 0) -> Findings:
    """Reviews `boxed[0]`, which an edit may replace. Only so many `scalars` are validated."""
    findings = Findings()
    _Review(outline, scalars).visit(_Place(boxed, 0, (), True), outline.root, findings)
    return findings


def can_be_misread(outline: Outline) -> bool:
    """Whether a review can find anything in a value that validation takes."""
    return any(
        _is_decimal(shape)
        or _is_time(shape)
        or any(each.written_as or not each.required for each in shape.fields)
        or (shape.kind == "union" and _twins(list(outline.members(shape))))
        for shape in outline.shapes()
    )


class _Place(NamedTuple):
    holder: Any
    key: Step
    path: Path
    certain: bool

    def part(self, key: Step) -> "_Place":
        return _Place(self.holder[self.key], key, (*self.path, key), self.certain)


class _Review:
    def __init__(self, outline: Outline, scalars: int) -> None:
        self._outline = outline
        self._scalars = scalars

    def visit(self, place: _Place, shape: Shape, found: Findings) -> None:
        value = place.holder[place.key]
        if shape.preprocessed:
            place = place._replace(certain=False)
        if shape.kind == "ref":
            self.visit(place, self._outline.definitions[shape.ref], found)
        elif shape.kind == "union":
            self._union(place, value, shape, found)
        elif shape.kind == "scalar":
            self._scalar(place, value, shape, found)
        elif shape.kind in ("any", "opaque"):
            pass
        elif shape.kind not in _TAKES.get(type(value), ()):
            _wrong(place, f"Input should be {_CALLED[shape.kind]}", found)
        elif shape.kind == "record":
            self._record(place, value, shape, found)
        else:
            for key in value if shape.kind == "mapping" else range(len(value)):
                if self._is_worth_a_visit(value[key]) and (part := shape.part(key)):
                    self.visit(place.part(key), part, found)

    def _is_worth_a_visit(self, value: object) -> bool:
        may_be_misread = type(value) in (dict, list, Numeral) or _is_number_as_text(value)
        return may_be_misread or self._scalars > 0

    def _scalar(self, place: _Place, value: Any, shape: Shape, found: Findings) -> None:
        if isinstance(value, Numeral) and _is_decimal(shape):
            value = value.text  # pydantic reads a number as a float, and a string digit for digit
            found.edits.append(lambda: place.holder.__setitem__(place.key, value))
        if place.certain and _is_time(shape) and _is_number_as_text(value):
            cause = f"{value!r} would be read as seconds since 1970; write it as 2027-01-31"
            found.inexact.append(located(place.path, cause))
        if self._scalars > 0 and place.certain:
            self._scalars -= 1
            if refusal := _refusal(shape, value):
                _wrong(place, refusal, found)

    def _record(self, place: _Place, value: dict[str, Any], shape: Shape, found: Findings) -> None:
        absent = []
        for each in shape.fields:
            given = each.keys.intersection(value)
            if not given:
                absent.append(each)
            elif len(given) == 1:
                [key] = given
                if self._is_worth_a_visit(value[key]):
                    self.visit(place.part(key), each.shape, found)
                if key == each.written_as:
                    found.edits.append(_renaming(value, key, each.name, shape))
        if not absent and shape.keys.issuperset(value):
            return
        spelled = {folded(key): each for each in absent for key in each.keys}
        for key in [key for key in value if key not in shape.keys]:
            meant = spelled.get(folded(key))
            if meant or shape.extra != "allow":
                path, usual = (*place.path, key), _usual_key(meant) if meant else None
                found.unknown.append(Unknown(path, value, shape, usual, place.certain))
        for each in absent:
            if each.required:
                _wrong(place.part(_usual_key(each)), "Field required", found)

    def _union(self, place: _Place, value: Any, shape: Shape, found: Findings) -> None:
        members = list(self._outline.members(shape))
        kinds = (*_TAKES.get(type(value), ("scalar",)), "any", "opaque")
        able = [each for each in members if each.kind in kinds or each.preprocessed]
        if len(able) > 1 and isinstance(value, dict):
            able = [each for each in able if _has_tags(value, each)] or able[:1]
        if place.certain and (twins := _twins(able)):
            found.ambiguous.append(located(place.path, _ambiguity(*twins)))
        if isinstance(value, Numeral) and any(map(_is_decimal, able)):
            able = _for_numeral(place, value, able, found)
        self._best(place, able or members[:1], found)

    def _best(self, place: _Place, members: list[Shape], found: Findings) -> None:
        """Takes the findings of the member that fits best, as validation would take it."""
        tries = []
        for member in members:
            if len(members) > 1:  # their scalars may be all that tells them apart
                self._scalars = max(self._scalars, _SCALARS_TO_CHOOSE)
            tries.append(tried := Findings())
            self.visit(place, member, tried)
            if not any(tried.faults):
                break
        found.extend(min(tries, key=lambda each: each.faults))


def _for_numeral(place: _Place, value: Numeral, able: list[Shape], found: Findings) -> list[Shape]:
    """The members of a union with a decimal that a number's digits may go to."""
    others = {each.rules.get("type") for each in able if not _is_decimal(each)}
    if others <= {"none", "int", "bool"}:
        return [each for each in able if _is_decimal(each)]
    if "float" not in others and len(value.text) > len(repr(value)) > 15:
        cause = f"{value.text} would lose digits under a union; annotate it as a Decimal alone"
        found.inexact.append(located(place.path, cause))
    return [each for each in able if not _is_decimal(each)] + [Shape("opaque")]


def _wrong(place: _Place, cause: str, found: Findings) -> None:
    if place.certain:
        found.wrong.append(located(place.path, cause))


def _refusal(scalar: Shape, value: Any) -> str | None:
    try:
        validated(_validator(json.dumps(scalar.rules)), json.dumps(value))
    except ValidationError as error:
        return error.errors()[0]["msg"]
    return None


@lru_cache(maxsize=1_024)
def _validator(rules: str) -> SchemaValidator:
    return SchemaValidator(json.loads(rules))


def _has_tags(value: dict[str, Any], shape: Shape) -> bool:
    """Whether no literal field rules the member out. Trying each in full takes 2^depth."""
    return shape.preprocessed or not any(
        each.shape.rules.get("type") == "literal"
        and not each.shape.preprocessed
        and all(value[key] not in each.shape.rules["expected"] for key in given)
        for each in shape.fields
        if (given := each.keys.intersection(value))
    )


def _twins(members: Iterable[Shape]) -> tuple[Shape, Shape] | None:
    """Two classes that JSON cannot tell apart."""
    seen: list[Shape] = []
    for shape in members:
        is_class = shape.kind in ("record", "tuple") and shape.classes and _is_users(shape)
        if is_class and not (shape.preprocessed or shape.postprocessed):
            for other in seen:
                if other.classes != shape.classes and _layout(other) == _layout(shape):
                    return other, shape
            seen.append(shape)
    return None


def _is_users(shape: Shape) -> bool:
    return not any(name.startswith("builtins.") for name in shape.classes)


def _layout(shape: Shape) -> object:
    """What its JSON shows. A field with a validator may tell two classes apart."""
    inner = [*shape.parts, *(each.shape for each in shape.fields)]
    if any(each.postprocessed and _is_users(each) for each in inner):
        return shape
    return shape.parts, {each.keys: each.shape for each in shape.fields}


def _ambiguity(one: Shape, other: Shape) -> str:
    first, second = (shape.classes[0].rpartition(".")[2] for shape in (one, other))
    return (
        f"{first} and {second} have the same fields, so JSON cannot tell them apart; give each "
        f'a field such as kind: Literal["{first.lower()}"] = "{first.lower()}"'
    )


def _renaming(holder: dict[str, Any], key: str, name: str, record: Shape) -> Callable[[], None]:
    def rename() -> None:
        # Where it does no harm the key stays, for a validator that looks for it.
        holder[name] = holder[key] if record.extra == "ignore" else holder.pop(key)

    return rename


def _is_decimal(shape: Shape) -> bool:
    return shape.rules.get("type") == "decimal"


def _is_time(shape: Shape) -> bool:
    return shape.rules.get("type") in ("date", "datetime")


def _is_number_as_text(value: object) -> bool:
    return type(value) is str and bool(_NUMBER.fullmatch(value))


def _usual_key(of: Field) -> str:
    return of.aliases[0] if of.aliases else of.name
