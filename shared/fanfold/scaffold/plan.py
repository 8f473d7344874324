"""All that a project is generated from, read and checked before anything is written."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel

from fanfold.core.definitions import LAMBDA_TIMEOUT, Definition
from fanfold.core.queues import DEFAULT_POOL
from fanfold.core.refusals import Invalid
from fanfold.scaffold.crontabs import Schedule, read_crontabs
from fanfold.scaffold.inputs import KEY, input_fields
from fanfold.scaffold.names import module_names, package_name
from fanfold.scaffold.nodes import Node, link
from fanfold.sdk.app import App
from fanfold.sdk.definition_file import definitions_in, process_map, read_json, unknown_keys
from fanfold.sdk.process_type import ProcessType

_STARTER = Path(__file__).parent / "templates" / "starter" / "defs.json"
_LIMIT_CONCURRENCY = 10  # a definition names a limit, but cannot give its size


@dataclass(frozen=True)
class Plan:
    name: str
    starter: bool  # the small working job, rather than the user's definitions
    document: Any  # defs.json
    nodes: list[Node]
    limits: dict[str, int]
    schedules: list[Schedule]
    ignored: dict[str, list[str]]  # keys that mean nothing here, by their owner

    @property
    def package(self) -> str:
        return package_name(self.name)

    @property
    def types(self) -> list[Node]:
        return [node for node in self.nodes if node.declared]

    def node(self, name: str) -> Node:
        return next(node for node in self.nodes if node.name == name)

    @property
    def pools(self) -> dict[str, bool]:
        """Whether each must be long-running, since a time-out in it is past Lambda's."""
        pools = {DEFAULT_POOL: False}
        for definition in (node.definition for node in self.nodes if node.roles):
            too_long = definition.allowed_seconds > LAMBDA_TIMEOUT
            pools[definition.pool] = pools.get(definition.pool, False) or too_long
        return pools

    @property
    def undeclarable(self) -> list[Schedule]:
        return [each for each in self.schedules if not each.declarable]

    def notes(self) -> Iterator[str]:
        """What was chosen for the user, and what would fail only once the job runs."""
        for owner, keys in self.ignored.items():
            if keys:
                yield f"Ignored {', '.join(map(repr, keys))} of {owner}."
        for name, size in self.limits.items():
            yield f"The limit {name!r} allows {size} attempts at once: size it in definitions.py."
        for name in (name for name, long_running in self.pools.items() if long_running):
            yield f"The pool {name!r} has a time-out past Lambda's, so it is long-running."
        for node in self.types:
            yield from _notes_on(node)
        for each in self.undeclarable:
            yield (
                f"The crontab {each.request.name!r} is disabled, has headers or a description, or "
                "sends another event, so it is not declared in code: README.md says how to save it."
            )


def _notes_on(node: Node) -> Iterator[str]:
    if not (before := node.predecessor):
        return
    if not before.declared:
        yield f"{node.name!r} follows {before.name!r}, which is not defined here."
    if node.shape == "BOTH" and node.fields:
        yield (
            f"The inputFields of {node.name!r} are not used, since it receives its predecessor's "
            "input and output: set its predecessorArgs to INPUT or OUTPUT to use them."
        )
    elif node.definition.predecessor_args == "INPUT" and before.sample:
        yield from _misfit(f"The inputFields of {before.name!r}", before.sample, node)


def _misfit(what: str, value: Any, node: Node) -> Iterator[str]:
    if names := ", ".join(map(repr, node.misfits(value))):
        yield f"{what} do not fit the input of {node.name!r}: check {names}."


def make_plan(name: str, definitions: Path | None, crontabs: Path | None) -> Plan:
    if not name.strip() or any(unicodedata.category(each) in ("Cc", "Cs") for each in name):
        raise Invalid(f"The project's name, {name!r}, must be one line of text.")
    path = definitions or _STARTER
    document = read_json(path)
    app = App(name)
    for each, definition in definitions_in(document, path).items():
        app.types[each] = ProcessType(each, definition, to_camel)
    if not app.types:
        raise Invalid(f"{path} defines no process type.")
    limits = {
        limit: _LIMIT_CONCURRENCY for each in app.types.values() if (limit := each.definition.limit)
    }
    for limit, size in limits.items():
        app.limit(limit, concurrency=size)
    resolved = app.manifest().definitions
    predecessors = (each.predecessor_process_type for each in resolved.values())
    modules = module_names([*resolved, *filter(None, predecessors)])
    fields = input_fields(document, path)
    if strays := [owner for owner in fields if owner not in modules]:
        raise Invalid(f"{path} has inputFields for {strays[0]!r}, which is not in its processMap.")
    schedules = read_crontabs(crontabs, app) if crontabs else []
    ignored = {
        f"the process type {each!r}": unknown_keys(members, [KEY, *Definition.model_fields])
        for each, members in process_map(document, path).items()
    } | {f"the crontab {each.request.name!r}": each.ignored for each in schedules}
    nodes = link(resolved, fields, modules)
    plan = Plan(name, definitions is None, document, nodes, limits, schedules, ignored)
    _refuse_unfit_args(plan)
    return plan


def _refuse_unfit_args(plan: Plan) -> None:
    """Every firing of such a crontab would fail."""
    for each in plan.schedules:
        if each.start is None:
            continue
        node, args = plan.node(each.start.process_def_name), each.start.args
        takes_null = args is None and node.follows_failures
        if node.shape == "fields" and not takes_null:
            for misfit in _misfit(f"The args of the crontab {each.request.name!r}", args, node):
                raise Invalid(misfit)
