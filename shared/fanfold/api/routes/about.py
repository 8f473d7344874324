"""What the API says about itself."""

from typing import Any

from fanfold.api.call import Call
from fanfold.api.document import document
from fanfold.api.resource import Resource
from fanfold.models.summaries import Info, Right

resource = Resource("about")


@resource.route("GET /info", *Right)
def get_info(call: Call) -> Info:
    """The app, its limits, and who the caller is taken to be."""
    settings = call.engine.settings
    return Info(
        name=call.engine.manifest.name,
        read_only_definitions=settings.read_only_definitions,
        tenant=call.tenant,
        actor=call.actor,
        rights=[right for right in Right if right in call.caller.rights],
        logs_url=call.logs_url,
        max_request_bytes=settings.max_request_bytes,
        max_value_bytes=settings.max_value_bytes,
    )


@resource.route("GET /openapi.json", *Right)
def get_openapi(call: Call) -> dict[str, Any]:
    """This document."""
    from fanfold.api.routes import RESOURCES  # which holds this route too

    return document(RESOURCES)
