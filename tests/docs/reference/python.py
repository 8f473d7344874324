"""The Python page, from the signatures and docstrings of each public module's `__all__`.

It reads the source and imports nothing, so annotations stay as they were written, and the CDK does
not have to start.
"""

import ast
import re
import textwrap
from functools import cache
from pathlib import Path

from tests.docs.reference.markdown import link, one_line, table

_ROOT = Path(__file__).parents[3]
_INTRODUCTION = """\
# Python

Every public name, with its signature and docstring. The [glossary](glossary.md) explains the words.
In signatures, a `Duration` is seconds or a `timedelta`, and a `Subject` is a process or its id."""

_MODULES = (
    "fanfold",
    "fanfold.sources",
    "fanfold.testing",
    "fanfold.client",
    "fanfold.managers",
    "fanfold_cdk",
)
# Users get these from calls, and need not import them.
_RETURNED = {
    "ProcessView": "fanfold.models.views",
    "ErrorView": "fanfold.models.views",
    "EndedChild": "fanfold.sdk.context",
}
# Only Fanfold's own modules use these members.
_INTERNAL = {
    "App": {"subscribe"},
    "ErrorView": {"of"},
    "Harness": {"__init__", "engine"},
    "Context": {"__init__"},
    "Manager": {"__init__", "declared", "decide", "act", "produce"},
    "Pages": {"__init__"},
    "Pool": {"deploy", "longest_timeout"},
    "ProcessType": {"__init__"},
}
_OPAQUE = {"CsvChunk", "JsonlChunk", "Scenario"}  # their fields are not for users
_MIXINS = {"ProcessCalls", "ManagerCalls"}


def paragraphs():
    yield _INTRODUCTION
    yield table(
        ("Module", "Names"),
        [
            (f"`{each}`", ", ".join(link(_title(each, n)) for n in _exports(each)))
            for each in _MODULES
        ],
    )
    described = set()
    for module in _MODULES:
        yield f"## Module `{module}`"
        yield _docstring(_parse(module))
        for name in _exports(module):
            if name not in described:
                described.add(name)
                yield from _section(module, name)
    yield "## What calls return"
    yield (
        "Other returned objects have the fields of the [HTTP API's objects](http-api.md#objects),\n"
        "in snake case."
    )
    for name, module in _RETURNED.items():
        yield from _section(module, name)


@cache
def _parse(module):
    path = _ROOT.joinpath("infra" if module.startswith("fanfold_cdk") else "shared")
    path = path.joinpath(*module.split("."))
    return ast.parse(
        (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text()
    )


def _exports(module):
    for node in _parse(module).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in ("__all__", "_HOMES"):
            return list(ast.literal_eval(node.value))
    raise LookupError(f"{module} has no __all__.")


def _find(module, name):
    """The module that defines a name, and the definition, by following imports."""
    for node in _parse(module).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
            return module, node
    for node in ast.walk(_parse(module)):
        if isinstance(node, ast.ImportFrom) and name in [each.name for each in node.names]:
            return _find(node.module, name)
    raise LookupError(f"{module} has no {name}.")


def _title(module, name):
    """Anchors ignore case, so `run` needs another title than `Run`."""
    _, node = _find(module, name)
    return f"`{name}` function" if isinstance(node, ast.FunctionDef) else f"`{name}`"


def _section(module, name):
    yield f"### {_title(module, name)}"
    module, node = _find(module, name)
    if isinstance(node, ast.FunctionDef):
        yield f"`{name}{_signature(node)}`"
        yield _docstring(node)
        return
    members = _members(module, node)
    if constructor := members.pop("__init__", None):
        yield f"`{name}({_parameters(constructor)})`"
    yield _docstring(node)
    if name not in _OPAQUE and (fields := list(_fields(node))):
        yield f"Fields: {', '.join(fields)}."
    yield "\n".join(_member(each) for each in members.values() if not each.name.startswith("_"))


def _members(module, node):
    members = {}
    for base in map(ast.unparse, node.bases):
        if base in _MIXINS:
            members |= _members(*_find(module, base))
    # An overloaded function's implementation comes last, and so is the one that stays.
    members |= {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
    internal = _INTERNAL.get(node.name, ())
    return {name: each for name, each in members.items() if name not in internal}


def _fields(node):
    for each in node.body:
        if isinstance(each, ast.AnnAssign):
            yield f"`{_source(each)}`"
        elif isinstance(each, ast.Assign):  # a member of an enum
            yield f"`{_source(each.targets[0])}`"


def _member(node):
    is_property = any(_source(each).endswith("property") for each in node.decorator_list)
    shape = f": {_source(_unquoted(node.returns))}" if is_property else _signature(node)
    heading = f"- `{node.name}{shape}`"
    docstring = one_line(_docstring(node))
    return f"{heading}\\\n  {docstring}" if docstring else heading


def _signature(node):
    return f"({_parameters(node)}) -> {_source(_unquoted(node.returns))}"


def _parameters(node):
    text = re.sub(r"^(self|cls)\b(, )?", "", _source(node.args))
    return text.replace("=", " = ")


def _source(node):
    return ast.unparse(_Unquoted().visit(node))


class _Unquoted(ast.NodeTransformer):
    """Shows an annotation that is a string like any other."""

    def visit_arg(self, node):
        node.annotation = _unquoted(node.annotation)
        return node

    visit_AnnAssign = visit_arg


def _unquoted(annotation):
    is_quoted = isinstance(annotation, ast.Constant) and isinstance(annotation.value, str)
    return ast.parse(annotation.value, mode="eval").body if is_quoted else annotation


def _docstring(node):
    """An `Args:` section becomes a list."""
    text, _, arguments = (ast.get_docstring(node) or "").partition("Args:\n")
    return text + re.sub(r"^(\w+):", r"- `\1`:", textwrap.dedent(arguments), flags=re.M)
