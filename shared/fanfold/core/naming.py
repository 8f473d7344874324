"""The fields that a Python caller names, as JSON names them."""

from collections.abc import Mapping
from typing import Any

from pydantic.alias_generators import to_camel

from fanfold.core.definitions import Model


def by_json_name(model: type[Model], given: Mapping[str, Any]) -> dict[str, Any]:
    """Takes either spelling. A model ignores unknown fields, so a misspelling is refused here."""
    names = [to_camel(name) for name in model.model_fields]
    for name in given:
        if to_camel(name) not in names:
            raise ValueError(f"There is no field {name!r}; the fields are {', '.join(names)}.")
    return {to_camel(name): value for name, value in given.items()}
