"""Gives users' classes stable names and versions, and reads old versions as the current one."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cache, cached_property, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from fanfold.core.definitions import Name, explain
from fanfold.core.instance import Datum
from fanfold.core.refusals import Invalid
from fanfold.engine.store import exact_json
from fanfold.models.managers import PLAIN
from fanfold.sdk.values.encoder import BadInput, BadOutput, encode
from fanfold.sdk.values.receiver import Receiver

T = TypeVar("T", bound=type)
Upgrade = Callable[[Any], Any]

_UNIONS = (Union, UnionType)
_MARK = "__fanfold_stored__"


class Identity(NamedTuple):
    name: str
    version: int = 1
    upgrades: Mapping[int, Upgrade] = {}


def stored(
    name: str | None = None, *, version: int = 1, upgrades: Mapping[int, Upgrade] | None = None
) -> Callable[[T], T]:
    """Says how a class of state, event, result or action is stored.

    `name` is the class's own by default; give the old one when you rename the class.
    `upgrades[n]` turns the plain JSON of version `n` into that of version `n + 1`.
    """
    if name is not None:
        checked_name(name, "A stored name")
    if name == PLAIN:
        raise Invalid(f"The stored name {PLAIN!r} is taken by values that are of no class.")
    if version < 1 or not set(upgrades or ()) <= set(range(1, version)):
        raise Invalid("Versions count from 1, and each upgrade is keyed by an earlier version.")

    def mark(cls: T) -> T:
        setattr(cls, _MARK, Identity(name or cls.__name__, version, dict(upgrades or {})))
        return cls

    return mark


def checked_name(name: object, what: str) -> str:
    try:
        return _names().validate_python(name, strict=True)
    except ValidationError as error:
        raise Invalid(
            f"{what} must be 1 to 128 characters with none of / % ? #, "
            f"but is {name!r:.140}: {explain(error)}."
        ) from None


@cache
def _names() -> TypeAdapter[str]:
    return TypeAdapter(Name)


def identity_of(annotation: Any) -> Identity:
    """A class's own, never a base class's and never an import path."""
    if not is_record(annotation):
        return Identity(PLAIN)
    cls = get_origin(annotation) or annotation
    return vars(cls).get(_MARK) or Identity(cls.__name__)


def is_record(annotation: Any) -> bool:
    cls = get_origin(annotation) or annotation
    return isinstance(cls, type) and (
        is_dataclass(cls) or issubclass(cls, BaseModel | Enum) or hasattr(cls, "_fields")
    )


def _members(annotation: Any) -> Iterator[Any]:
    if type(annotation).__name__ == "TypeAliasType":  # `type Event = ...`, from Python 3.12
        yield from _members(annotation.__value__)
    elif get_origin(annotation) is Annotated and get_origin(annotation.__origin__) in _UNIONS:
        yield from _members(annotation.__origin__)  # the stored name does a discriminator's job
    elif get_origin(annotation) in _UNIONS:
        for member in get_args(annotation):
            yield from _members(member)
    else:
        yield annotation


class Form:
    """One stored type."""

    def __init__(self, annotation: Any, what: str) -> None:
        self.annotation = annotation
        self.name, self.version, self._upgrades = identity_of(annotation)
        self._kind = what
        self._what = f"The {what} {self.name}" if self.name != PLAIN else f"The {what}"

    def write(self, value: object) -> Datum:
        """Refuses a value that would come back changed, as the two styles would then differ."""
        text = encode(value, self._what)
        if self.receiver.decode(text) != value:
            raise BadOutput(
                f"{self._what} would not come back from JSON as it is: make its annotations say "
                f"what it holds. It is {value!r:.300}."
            )
        return Datum(self.name, self.version, text)

    def read(self, datum: Datum) -> Any:
        if datum.version == self.version:
            return self.receiver.decode(datum.text)
        steps = range(datum.version, self.version)
        if not steps or not set(steps) <= set(self._upgrades):
            raise BadInput(
                f"{self._what} is stored in version {datum.version}, from which no upgrades lead "
                f"to this code's version {self.version}."
            )
        plain = json.loads(datum.text)
        for version in steps:
            plain = self._upgrades[version](plain)
        return self.receiver.decode(encode(plain, f"{self._what}, once upgraded,"))

    @cached_property
    def receiver(self) -> Receiver:
        try:
            # Only a result can come from elsewhere than `write`.
            checked = self._kind != "result"
            return Receiver(
                self.annotation, self._what.removeprefix("The "), "The data", checked=checked
            )
        except PydanticUserError as error:
            raise BadOutput(f"{self._what} has a type that JSON cannot give: {error}") from None


class Family:
    """The types in one annotation, such as all of a manager's events, by their stored names."""

    def __init__(self, what: str, where: str, *annotations: Any) -> None:
        self.forms: dict[str, Form] = {}
        self._what = what
        self._where = where
        members = [member for annotation in annotations for member in _members(annotation)]
        plain = [member for member in members if not is_record(member)]
        records = [member for member in members if is_record(member)]
        for member in [*records, Any if Any in plain else reduce(or_, plain)] if plain else records:
            form = Form(member, what)
            if self.forms.setdefault(form.name, form).annotation != member:
                raise Invalid(
                    f"Two types of {what} are stored as {form.name!r}: "
                    'give one another name with @stored("...").'
                )

    def form_of(self, value: object) -> Form | None:
        form = self.forms.get(identity_of(type(value)).name)
        return form if form and (form.name == PLAIN or _is_a(value, form)) else None

    def write(self, value: object) -> Datum:
        if (form := self.form_of(value)) is None:
            raise BadOutput(
                f"A {type(value).__name__} is no {self._what} of this manager: "
                f"it is not among the types in {self._where}."
            )
        return form.write(value)

    def read(self, datum: Datum) -> Any:
        if datum.type not in self.forms:
            raise BadInput(
                f"No {self._what} in {self._where} is stored as {datum.type!r}. "
                f'If its class was renamed, decorate it with @stored("{datum.type}").'
            )
        return self.forms[datum.type].read(datum)


def datum_of(payload: str) -> Datum:
    """What a trigger's payload carries."""
    plain = exact_json.loads(payload)
    return Datum(plain["type"], plain["version"], exact_json.dumps(plain["data"]))


def _is_a(value: object, form: Form) -> bool:
    return isinstance(value, get_origin(form.annotation) or form.annotation)
