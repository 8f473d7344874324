"""JSON in and out, by the standard library: pydantic's refuses or alters some users' values."""

from datetime import datetime
from typing import Any, NoReturn

from pydantic import BaseModel

from fanfold.core.refusals import Invalid
from fanfold.engine.store import exact_json

JSON = "application/json"


def parse(data: bytes, what: str) -> Any:
    try:
        return exact_json.loads(data.decode("utf-8-sig"), parse_constant=_refuse_constant)
    except ValueError as error:
        raise Invalid(f"{what} is not valid JSON: {error}.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def render(answer: object) -> str:
    """ASCII, which carries lone surrogates through Lambda and the gateway."""
    return exact_json.dumps(answer, separators=(",", ":"), allow_nan=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    assert isinstance(value, BaseModel)
    fields = type(value).model_fields
    return {field.alias or name: getattr(value, name) for name, field in fields.items()}
