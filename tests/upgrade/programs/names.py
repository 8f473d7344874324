"""Prints the names that Fanfold offers, as JSON: for each kind, a list of lists of words."""

import contextlib
import inspect
import io
import json
import re
import runpy
import sys
import typing
from importlib import import_module

MODULES = (
    "fanfold",
    "fanfold.client",
    "fanfold.core.cron",
    "fanfold.managers",
    "fanfold.sources",
    "fanfold.testing",
    "fanfold_cdk",
)
DEPTH = 4  # of names below a module or a body


def printed_by(module, *arguments):
    """What `python -m module` prints, without the price of a new Python."""
    sys.argv = [module, *arguments]
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        runpy.run_module(module, run_name="__main__")
    return printed.getvalue()


def commands(path=()):
    usage, _, listed = printed_by("fanfold", *path, "--help").partition("\nCommands:\n")
    for spellings in re.findall(r"^  (-.*?)(?:  |$)", usage.partition("\nOptions:\n")[2], re.M):
        yield from ((*path, option) for option in re.findall(r"--[\w-]+", spellings))
    for name in re.findall(r"^  (\S+)", listed, re.M):
        yield (*path, name)
        yield from commands((*path, name))


def routes():
    document = json.loads(printed_by("fanfold.api"))

    def fields(path, schema):
        """The properties at any depth, through references, unions, lists and media types."""
        if isinstance(schema, list):
            for each in schema:
                yield from fields(path, each)
        elif isinstance(schema, dict) and "$ref" in schema:
            *_, section, name = schema["$ref"].split("/")
            yield from fields(path, document["components"][section][name])
        elif isinstance(schema, dict) and "properties" in schema:
            for name, inner in schema["properties"].items() if len(path) < 2 + DEPTH else ():
                yield (*path, name)
                yield from fields((*path, name), inner)
        elif isinstance(schema, dict):
            yield from fields(path, list(schema.values()))

    for url, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {url}"
            yield (route,)
            yield from ((route, each["name"]) for each in operation.get("parameters", []))
            yield from fields((route, "takes"), operation.get("requestBody"))
            yield from fields((route, "gives"), operation["responses"])


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("fanfold")


def classes_in(annotation):
    if inspect.isclass(origin := typing.get_origin(annotation) or annotation) and is_ours(origin):
        yield origin
    for inner in typing.get_args(annotation):
        yield from classes_in(inner)


def members(path, cls):
    for base in filter(is_ours, cls.__mro__):
        for name, member in (inspect.get_annotations(base) | dict(vars(base))).items():
            if not name.startswith("_") and len(path) <= DEPTH:
                yield from python_names((*path, name), getattr(cls, name, member))


def python_names(path, thing):
    """Its name, its parameters, its members, and the members of what it returns."""
    yield path
    if inspect.isclass(thing) and is_ours(thing):
        yield from members(path, thing)
        thing = thing.__init__
    if inspect.isfunction(thing := getattr(thing, "__func__", thing)):
        signature = inspect.signature(thing)
        yield from ((*path, f"{name}=") for name in signature.parameters if name != "self")
        for returned in classes_in(signature.return_annotation):
            yield from members(path, returned)


def python():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from python_names((module.__name__, name), getattr(module, name))


if __name__ == "__main__":
    print(json.dumps({kind.__name__: sorted(set(kind())) for kind in (commands, routes, python)}))
