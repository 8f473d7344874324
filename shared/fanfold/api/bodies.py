"""What the bodies of all requests have in common."""

from typing import Any

from pydantic import model_validator

from fanfold.core.definitions import Model
from fanfold.core.spelling import refuse_misread_fields


class Body(Model):
    @model_validator(mode="before")
    @classmethod
    def _refuse_misspellings(cls, given: Any) -> Any:
        if isinstance(given, dict):
            refuse_misread_fields(given, cls)
        return given
