"""What is known about each process type, and the rules that a set of definitions must keep."""

import json
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from fanfold.core.queues import DEFAULT_POOL
from fanfold.core.refusals import Invalid

LAMBDA_TIMEOUT = 14 * 60.0  # leaves a minute of Lambda's 15 to save the result
EXTERNAL_TIMEOUT = 7 * 86_400.0
DEFAULT_BACKOFF = 1.0
MAX_CONFIG_BYTES = 64 * 1024
_TEN_YEARS = 3_650 * 86_400

# Names appear in URL paths, which API Gateway decodes before it routes.
Name = Annotated[str, Field(min_length=1, max_length=128, pattern=r"^[^/%?#\x00-\x1f\x7f]+$")]
PoolName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,32}$")]
Role = Literal["splitter", "executor", "aggregator"]
M = TypeVar("M", bound=BaseModel)


class Model(BaseModel):
    """Data that is camelCase in JSON and snake_case in Python."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )


class Definition(Model):
    """One process type. A policy left as `None` takes the default for its kind of worker."""

    model_config = ConfigDict(strict=True)

    leaf: bool = False
    parent_process_type: Name | None = None
    predecessor_process_type: Name | None = None
    predecessor_args: Literal["INPUT", "OUTPUT", "BOTH"] = "BOTH"
    # A new successor must give it. The default is what stored definitions mean by leaving it out.
    predecessor_when: Literal["ALWAYS", "SUCCESS", "FAILURE"] = "ALWAYS"
    config: dict[str, JsonValue] = {}
    external: bool = False
    pool: PoolName = DEFAULT_POOL
    attempts: Annotated[int, Field(ge=1, le=10_000)] | None = None
    backoff: Annotated[float, Field(ge=0, le=_TEN_YEARS)] = DEFAULT_BACKOFF
    timeout: Annotated[float, Field(gt=0, le=_TEN_YEARS)] | None = None
    max_concurrency: Annotated[int, Field(ge=1, le=100_000)] | None = None
    max_failures: Annotated[int, Field(ge=0, le=1_000_000_000)] | None = None
    limit: Name | None = None

    @field_validator("config")
    @classmethod
    def _fits_an_event(cls, config: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if len(json.dumps(config, allow_nan=False)) > MAX_CONFIG_BYTES:
            raise ValueError(f"it is past the limit of {MAX_CONFIG_BYTES:,} bytes")
        return config

    @property
    def allowed_attempts(self) -> int:
        return self.attempts or (1 if self.external else 3)

    @property
    def allowed_seconds(self) -> float:
        return self.timeout or (EXTERNAL_TIMEOUT if self.external else LAMBDA_TIMEOUT)


def refuse_broken_links(definitions: Mapping[str, Definition]) -> None:
    """Raises `Invalid` for a parent that is not defined, or for a cycle.

    A predecessor need not be defined: its work may be done elsewhere.
    """
    for name, definition in definitions.items():
        parent = definition.parent_process_type
        if parent is not None and parent not in definitions:
            raise Invalid(f"The parent {parent!r} of process type {name!r} is not defined.")
    refuse_cycles(definitions)


def refuse_cycles(definitions: Mapping[str, Definition]) -> None:
    # One graph for both links: a successor that splits into its predecessor never ends either.
    starters = {
        name: [link for link in (each.parent_process_type, each.predecessor_process_type) if link]
        for name, each in definitions.items()
    }
    try:
        TopologicalSorter(starters).prepare()
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise Invalid(f"Parents and predecessors form a cycle: {cycle}.") from None


def checked(model: type[M], fields: Mapping[str, object], what: str) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise Invalid(f"{what} is wrong: {explain(error)}.") from None


def explain(error: ValidationError) -> str:
    """The first few causes of a validation error, on one line."""
    causes = [
        ": ".join(filter(None, (".".join(map(str, cause["loc"])), cause["msg"])))
        for cause in error.errors(include_url=False)[:5]
    ]
    return "; ".join(causes)
