"""What the bodies of all requests have in common."""

from difflib import get_close_matches
from typing import Any

from pydantic import model_validator
from pydantic.alias_generators import to_camel

from fanfold.core.definitions import Model

_ALIKE = 0.85  # `arg` is taken for `args`, but `triggerId` is not for `triggerTime`


class Body(Model):
    @model_validator(mode="before")
    @classmethod
    def _refuse_misspellings(cls, given: Any) -> Any:
        """Unknown fields are ignored, but `timeZone` would leave `timezone` at its default."""
        if not isinstance(given, dict):
            return given
        known = {spelling for name in cls.model_fields for spelling in (name, to_camel(name))}
        unknown = given.keys() - known
        if not unknown:
            return given
        absent = {
            _letters(name): to_camel(name)
            for name in cls.model_fields
            if name not in given and to_camel(name) not in given
        }
        for name in sorted(unknown):
            for meant in get_close_matches(_letters(name), absent, 1, _ALIKE):
                raise ValueError(f"there is no field {name!r}: write {absent[meant]!r}")
        return given


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
