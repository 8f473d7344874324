"""Shows, adds and overrides definitions, which all tenants share."""

import json
from typing import Annotated, Any
from urllib.parse import quote

from aws_lambda_powertools.event_handler.openapi.params import Path
from pydantic import model_validator

from fanfold.api.call import Body, Call, IfMatch, version_seen
from fanfold.api.resource import Resource
from fanfold.core.definitions import Definition, Name
from fanfold.core.failures import storable
from fanfold.core.options import SYNONYMS
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import refuse_misspelt_keys
from fanfold.engine.queries.pagination import Paging, page_by_name
from fanfold.models.summaries import Right
from fanfold.models.views import DefinitionView, Listing

resource = Resource("definition")

TypeInPath = Annotated[str, Path(alias="processType")]


class DefinitionBody(Definition, Body):
    @model_validator(mode="before")
    @classmethod
    def _refuse_synonyms(cls, given: Any) -> Any:
        if isinstance(given, dict):
            refuse_misspelt_keys(given, cls, SYNONYMS, "it")
        return given


class NewDefinition(DefinitionBody):
    process_type: Name


class DefinitionEdit(DefinitionBody):
    process_type: Name | None = None
    version: int | None = None
    declaration: Definition | None = None


@resource.route("POST /definition", Right.ADMIN, status=201)
def create_definition(call: Call, body: NewDefinition) -> DefinitionView:
    """Adds a process type."""
    if body.process_type in (".", ".."):
        raise Invalid(f"The process type {body.process_type!r} could not be named in a URL.")
    added = call.engine.catalog.add(body.process_type, _checked(call, body), call.actor)
    call.locate(f"/definition/{quote(added.process_type, safe='')}")
    return call.tagged(added)


@resource.route("GET /definition", Right.READ)
def list_definitions(call: Call, paging: Paging) -> Listing[DefinitionView]:
    """The definitions in force, by name."""
    return page_by_name(call.engine.catalog.views(), paging)


@resource.route("GET /definition/{processType}", Right.READ)
def get_definition(call: Call, process_type: TypeInPath) -> DefinitionView:
    """One definition, and which of its fields are overridden."""
    return call.tagged(call.engine.catalog.view(process_type))


@resource.route("PUT /definition/{processType}", Right.ADMIN)
def override_definition(
    call: Call, process_type: TypeInPath, body: DefinitionEdit, if_match: IfMatch = None
) -> DefinitionView:
    """Replaces the stored overrides with the fields given. The others are as declared.

    With `version` or `If-Match`, an edit that would overwrite another gets a 409. With the
    `declaration` that was read, so does one that would override what the code has changed since.
    """
    if body.process_type not in (None, process_type):
        raise Invalid(f"The body's processType is not {process_type!r}: a type cannot be renamed.")
    version = version_seen(if_match, body.version)
    edited = call.engine.catalog.override(
        process_type, _checked(call, body), version, call.actor, body.declaration
    )
    return call.tagged(edited)


@resource.route("DELETE /definition/{processType}", Right.ADMIN, status=204)
def delete_definition(call: Call, process_type: TypeInPath, if_match: IfMatch = None) -> None:
    """Deletes an added definition, or the overrides of a declared one.

    With `If-Match`, it gets a 409 if the definition was edited since.
    """
    call.engine.catalog.remove(process_type, version_seen(if_match))


def _checked(call: Call, definition: Definition) -> Definition:
    call.engine.values.checked(call.engine.values.encoded(definition.config))
    text = json.dumps(definition.config, ensure_ascii=False)
    if storable(text) != text:
        raise Invalid("The config holds a lone surrogate, which cannot be stored.")
    return definition
