"""Values too large for a request or an answer."""

import hashlib
from collections.abc import Iterable
from typing import Annotated, Any

from aws_lambda_powertools.event_handler import Response
from pydantic import Field

from fanfold.api import json_text
from fanfold.api.call import Call
from fanfold.api.resource import Resource
from fanfold.core.definitions import Model
from fanfold.core.refusals import Invalid, TooLarge
from fanfold.engine.queries import trigger_views
from fanfold.engine.runs.lookup import find
from fanfold.engine.store.values import SHOWN_BYTES, blob_name, size_of
from fanfold.engine.triggers import rows
from fanfold.models.summaries import Right

resource = Resource("value")

PartName = Annotated[str, Field(pattern=r"^[0-9a-f]{32}-[0-9]{1,10}$")]
Upload = Annotated[
    list[PartName] | None,
    Field(
        min_length=1,
        max_length=1_000,
        description="In place of the value: the parts of its JSON text, from `POST /upload`.",
    ),
]


class Part(Model):
    part: PartName


@resource.route("POST /upload", Right.OPERATE, Right.REPORT, status=201)
def upload_part(call: Call) -> Part:
    """Keeps one part of a value's JSON text, cut anywhere.

    A part is named by its content, so sending it again is harmless.
    """
    if not call.body:
        raise Invalid("The body must hold the bytes of the part.")
    part = f"{hashlib.sha256(call.body).hexdigest()[:32]}-{len(call.body)}"
    call.engine.ports.blobs.put(_blob_of(call, part), call.body)
    return Part(part=part)


def given(call: Call, name: str, value: Any, upload: list[str] | None) -> Any:
    """The value of the field `name`, from the body or from its uploaded parts."""
    if upload is None:
        return value
    if value is not None:
        raise Invalid(f"Give {name} or {name}Upload, not both.")
    refuse_large(call, upload)
    try:
        data = b"".join(call.engine.ports.blobs.get(_blob_of(call, part)) for part in upload)
    except KeyError:
        raise Invalid(f"A part in {name}Upload was not uploaded for this tenant.") from None
    return json_text.parse(data, f"The text in {name}Upload")


def refuse_large(call: Call, parts: Iterable[str]) -> None:
    """By their names, so that no request can have more than one value's worth read."""
    size = sum(int(part.partition("-")[2]) for part in parts)
    if size > (limit := call.engine.settings.max_value_bytes):
        raise TooLarge(
            f"An upload of {size:,} bytes is past the limit of {limit:,} (max_value_bytes)."
        )


def _blob_of(call: Call, part: str) -> str:
    return f"{call.tenant}/upload/{part}"


@resource.route("GET /process/{id}/input", Right.READ)
def get_input(call: Call, id: str) -> Response[str]:
    """A process's input, however large."""
    return _served(call, find(call.engine, call.tenant, id).process.input)


@resource.route("GET /process/{id}/output", Right.READ)
def get_output(call: Call, id: str) -> Response[str]:
    """A process's output, however large."""
    return _served(call, find(call.engine, call.tenant, id).process.output)


@resource.route("GET /trigger/{id}/payload", Right.READ)
def get_payload(call: Call, id: str) -> Response[str]:
    """A trigger's payload, however large."""
    trigger = rows.find(call.engine, call.tenant, id)
    return _served(call, trigger_views.shown_payload(call.engine, trigger))


def _served(call: Call, value: str) -> Response[str]:
    if size_of(value) > SHOWN_BYTES and (url := call.engine.ports.blobs.url(blob_name(value))):
        return Response(307, body="", headers={"Location": url})
    return Response(200, json_text.JSON, call.engine.values.text(value))
