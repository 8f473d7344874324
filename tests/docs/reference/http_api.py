"""The HTTP API's page, from the OpenAPI document."""

import json
import subprocess
import sys

from tests.docs.reference.markdown import link, one_line, table

_INTRODUCTION = """\
# HTTP API

Every route and [object](#objects) of the OpenAPI document. `GET /openapi.json` serves that
document, and `python -m fanfold.api` prints it without a server. Read the
[conventions](http-conventions.md) first: they cover lists, errors, tenants and rights. From Python,
use the [client](../how-to/client.md)."""

# The conventions describe these once, for all routes.
_COMMON_PARAMETERS = {"x-chenile-tenant-id", "limit", "cursor"}
_LISTING = "Listing_"
_ANY_VALUE = "JsonValue"


def paragraphs():
    printed = subprocess.check_output([sys.executable, "-m", "fanfold.api"])
    document = json.loads(printed)
    routes = {
        f"`{method.upper()} {path}`": operation
        for path, operations in sorted(document["paths"].items())
        for method, operation in operations.items()
    }
    yield _INTRODUCTION
    yield table(("Route", "Does"), [(link(name), each["summary"]) for name, each in routes.items()])
    yield "## Routes"
    for name, operation in routes.items():
        yield f"### {name}"
        yield one_line(f"{operation['summary']} {operation.get('description', '')}")
        yield "\n".join(f"- {fact}" for fact in _facts(operation))
    yield "## Objects"
    yield "A field in **bold** is required."
    for name, schema in sorted(document["components"]["schemas"].items()):
        if name != _ANY_VALUE and not name.startswith(_LISTING):
            yield f"### {name}"
            yield schema.get("description", "")
            yield _fields(schema) if "properties" in schema else f"One of {_type(schema)}."


def _facts(operation):
    for each in operation.get("parameters", ()):
        if each["in"] != "path" and each["name"] not in _COMMON_PARAMETERS:
            where = each["in"].capitalize()
            yield f"{where} {_field(each['name'], each['schema'] | each, each.get('required'))}"
    if body := operation.get("requestBody"):
        yield f"Body: {_content(body)}"
    for status, answer in sorted(operation["responses"].items()):
        if int(status) < 400:
            yield f"Answer {status}: {_content(answer) or answer['description']}"


def _content(message):
    return " or ".join(
        _type(each.get("schema", {})) for each in message.get("content", {}).values()
    )


def _fields(schema):
    required = schema.get("required", ())
    fields = schema["properties"].items()
    return "\n".join(f"- {_field(name, each, name in required)}" for name, each in fields)


def _field(name, schema, required):
    text = f"**`{name}`**" if required else f"`{name}`"
    text += f": {_type(schema)}"
    if schema.get("default") is not None:
        text += f", by default `{json.dumps(schema['default'])}`"
    if "description" in schema:
        text += f". {one_line(schema['description'])}"
    return text


def _type(schema):
    if "$ref" in schema:
        return _named(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"`{each}`" for each in schema["enum"])
    if "items" in schema:
        return f"array of {_type(schema['items'])}"
    return schema.get("format") or schema.get("type", "any JSON")


def _named(name):
    if name.startswith(_LISTING):
        item = name.removeprefix(_LISTING).removesuffix("_")
        return f"a [list](http-conventions.md#lists) of {link(item)}"
    return "any JSON" if name == _ANY_VALUE else link(name)
