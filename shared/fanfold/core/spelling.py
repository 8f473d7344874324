"""Tells a misspelling of a known name from a name that is simply another."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from fanfold.core.definitions import Model
from fanfold.core.refusals import Invalid

_SHORTEST = 4  # among shorter names, one letter is an ordinary difference
_SAME = 0.9  # as difflib's ratios: "timout" and "timeout" are 0.92 alike
_MISREAD = 0.85  # `arg` is taken for `args`, but `triggerId` is not for `triggerTime`
_ALIKE = 0.8  # "externalId" and "external" are 0.89 alike


def folded(name: str) -> str:
    """Without capitals and separators: `max_failures` and `MaxFailures` fold alike."""
    return re.sub(r"[\s._-]", "", name).lower()


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is a slip of the keyboard away from, unless it is known itself."""
    known = list(known)
    if name in known:
        return None
    return next((each for each in known if _is_slip(name, each)), None)


def _is_slip(typed: str, meant: str) -> bool:
    if folded(typed) == folded(meant):
        return True
    in_one_series = _series(typed) == _series(meant)
    return not in_one_series and _one_edit_apart(folded(typed), folded(meant))


def _series(name: str) -> str:
    """What `load`, `load2` and `load_b` have in common: they differ on purpose."""
    return folded(re.sub(r"\d+|(?<=[-_ .])[A-Za-z]$|(?<=[a-z])[A-Z]$", "", name))


def _one_edit_apart(one: str, other: str) -> bool:
    """A letter is added, dropped, changed, or swapped with the next."""
    short, long = sorted((one, other), key=len)
    if len(long) < _SHORTEST:
        return False
    at = next((n for n, letter in enumerate(short) if letter != long[n]), len(short))
    short, long = short[at:], long[at:]
    added = short == long[1:]
    changed = short[1:] == long[1:]
    swapped = short == long[1:2] + long[:1] + long[2:]
    return added or changed or swapped


def refuse_misread_fields(given: Mapping[str, Any], model: type[BaseModel]) -> None:
    """A request's unknown fields are ignored, but `timeZone` would leave `timezone` unset."""
    spellings = {name: {name, to_camel(name)} for name in model.model_fields}
    absent = {folded(name): name for name, keys in spellings.items() if keys.isdisjoint(given)}
    for key in sorted(given.keys() - set().union(*spellings.values())):
        for meant in get_close_matches(folded(key), absent, 1, _MISREAD):
            raise Invalid(f"there is no field {key!r}: write {to_camel(absent[meant])!r}")


def refuse_misspelt_keys(
    members: Mapping[str, Any], model: type[BaseModel], synonyms: Mapping[str, str], where: str
) -> None:
    """Raises `Invalid` for an unknown key that stands for a field. Other keys are the user's own.

    `synonyms` gives the field for each word that people write in its place.
    """
    fields = {folded(field): field for field in model.model_fields}
    words = fields | {folded(word): field for word, field in synonyms.items()}
    for key, value in members.items():
        marked_as_foreign = re.match(r"x-|[$#/@]", key, re.IGNORECASE)
        if folded(key) in fields or value is None or marked_as_foreign:
            continue
        if field := _field_meant(folded(key), value, words, model):
            raise Invalid(f"{where} has the unknown key {key!r}: write {to_camel(field)!r}.")


def _field_meant(
    key: str, value: Any, words: Mapping[str, str], model: type[BaseModel]
) -> str | None:
    if same := get_close_matches(key, words, 1, _SAME):
        return words[same[0]]
    # A looser likeness counts only with a value to match: "lead": "Ada" is not about `leaf`.
    alike = [near_miss(key, words), *get_close_matches(key, words, cutoff=_ALIKE)]
    fields = (words[word] for word in alike if word)
    return next((field for field in fields if _fits(value, model, field)), None)


def _fits(value: Any, model: type[BaseModel], field: str) -> bool:
    annotation: Any = model.model_fields[field].annotation
    try:
        TypeAdapter(annotation).validate_python(value.upper() if isinstance(value, str) else value)
    except ValidationError:
        return False
    return True


def by_json_name(model: type[Model], given: Mapping[str, Any]) -> dict[str, Any]:
    """Takes either spelling. A model ignores unknown fields, so a misspelling is refused here."""
    names = [to_camel(name) for name in model.model_fields]
    for name in given:
        if to_camel(name) not in names:
            raise ValueError(f"There is no field {name!r}; the fields are {', '.join(names)}.")
    return {to_camel(name): value for name, value in given.items()}
