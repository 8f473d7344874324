"""One annotation: what it makes of JSON, and whether a value would reach it unchanged."""

import json
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from fanfold.core.definitions import explain
from fanfold.core.shapes import Shape
from fanfold.engine.inputs.conformance import Unknown, can_be_misread, review, validated
from fanfold.engine.store import exact_json
from fanfold.engine.store.values import to_text
from fanfold.sdk.values.changes import Change, changes
from fanfold.sdk.values.encoder import BadInput, BadOutput, Encoded, Unconvertible, encoded
from fanfold.sdk.values.outliner import outline_of
from fanfold.sdk.values.parts import build_of, parts_of


class Receiver:
    """Errors speak of `what` of the `worker`.

    With `checked`, each value was shown to come back equal when it was written, so the first of
    two classes with the same fields is the right one.
    """

    def __init__(
        self, annotation: Any, worker: str, what: str = "The input", *, checked: bool = False
    ) -> None:
        self.worker = worker
        self.is_typed = annotation is not Any
        self._what = f"{what} of the {worker}"
        self._checked = checked
        adapter = TypeAdapter(annotation)
        adapter.rebuild(raise_errors=False)  # a model may defer its build
        self._validator = adapter.validator
        self.outline = outline_of(adapter.core_schema)
        shapes = list(self.outline.shapes())
        # Only a union has a choice of what to make of plain JSON.
        self.keeps_plain_values = not any(map(_offers_choice, shapes))
        self._has_validators = any(each.preprocessed or each.postprocessed for each in shapes)
        self._can_be_misread = can_be_misread(self.outline)

    def decode(self, text: str) -> Any:
        if not self.is_typed:
            return json.loads(text)
        try:
            return self._validated(self._reviewed(text) if self._can_be_misread else text)
        except ValidationError as error:
            if not self._can_be_misread:
                self._reviewed(text)  # a misspelling says more than the field that it leaves out
            has_compound_key = "[key]: Input should be a valid tuple" in explain(error)
            remedy = "; JSON has no such key, so send a list of pairs" if has_compound_key else ""
            raise self._unfit(explain(error) + remedy) from None

    def check(self, value: object, text: str) -> None:
        """Raises unless the value, or else its JSON, is of the annotated type."""
        if not self.is_instance(value):
            self.decode(text)
        if self._can_be_misread and isinstance(value, dict | list):
            # A record whose fields all have defaults takes any object at all.
            for each in review(self.outline, [json.loads(text)]).unknown:
                if each.certain and each.record.keys.isdisjoint(each.holder):
                    raise self._unfit(each.message)

    def is_instance(self, value: object) -> bool:
        try:
            own = deepcopy(value) if self._has_validators else value  # they may change it in place
            self._validator.validate_python(own, strict=True, by_name=True)
        except Exception:  # a validator that is written for JSON may raise anything
            return False
        return True

    def change_in(self, value: object, sent: Encoded) -> Change | None:
        """Raises `Unconvertible` if the value would not arrive at all."""
        if sent.is_plain and self.keeps_plain_values:
            return None
        arrived = self.decode(sent.text)
        found = list(changes(self.outline, value, arrived))
        if found and self._has_validators:
            found = self._not_intended(found, value, arrived)
        return found[0] if found else None

    def _not_intended(self, found: list[Change], value: object, arrived: object) -> list[Change]:
        """A validator may mean to change a value, but not an object that it has seen already."""
        try:
            copy = deepcopy(value)
        except Exception:
            return found
        try:
            expected = self._validator.validate_python(copy, by_name=True)
        except Exception:
            return []  # it is not of the annotated type, so it is converted
        again = [*changes(self.outline, expected, arrived), *changes(self.outline, value, copy)]
        paths = {change.path for change in again}
        return [change for change in found if change.path in paths]

    def _reviewed(self, text: str) -> str:
        """The text as validation must see it. Refuses what validation would misread."""
        boxed = [exact_json.loads(text)]
        found = review(self.outline, boxed)
        for edit in found.edits:
            edit()
        misspelt = [each for each in found.unknown if each.meant and self._drops(each, boxed)]
        causes = [each.message for each in misspelt[:5]] + found.inexact
        causes += [] if self._checked else found.ambiguous
        if causes:
            raise self._unfit("; ".join(causes[:5]))
        return to_text(boxed[0]) if found.edits else text

    def _drops(self, unknown: Unknown, boxed: list[Any]) -> bool:
        """Whether the key makes no difference, which only trying can tell behind a validator."""
        if unknown.certain:
            return True
        key, holder = str(unknown.path[-1]), unknown.holder
        given = holder[key]
        with suppress(Exception):
            as_given = self._validated(to_text(boxed[0]))
            holder[key] = {"": [given]}
            try:
                otherwise = self._validated(to_text(boxed[0]))
            finally:
                holder[key] = given
            return not any(changes(self.outline, as_given, otherwise))
        return False

    def _validated(self, text: str) -> Any:
        return validated(self._validator, text)

    def _unfit(self, why: str) -> Unconvertible:
        return BadInput(f"{self._what} does not fit its annotation: {why}.")


def _offers_choice(shape: Shape) -> bool:
    members = shape.parts if shape.kind == "union" else ()
    not_none = [each for each in members if each.rules.get("type") != "none"]
    return len(not_none) > 1 or len(shape.key_classes) > 1


def refuse_changed_records(value: object, what: str) -> None:
    """For a sender without the app: takes each record to be received as its own class."""
    if build_of(value).form not in ("record", "root"):
        for part in parts_of(value).values():
            refuse_changed_records(part, what)
        return
    cls: type = type(value)
    change = None
    with suppress(Unconvertible, PydanticUserError):  # its receiver may ask for something else
        change = _receiver(cls).change_in(value, encoded(value, what))
    if change:
        raise BadOutput(f"{what} holds a {cls.__name__} that would change on its way: {change}.")


@lru_cache(maxsize=256)
def _receiver(cls: type) -> Receiver:
    return Receiver(cls, "worker")
