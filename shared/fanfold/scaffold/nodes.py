"""Each process type as generated code sees it: its names, its workers and what it receives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any, Literal

from fanfold.core.definitions import Definition, Role
from fanfold.scaffold.inputs import Field
from fanfold.scaffold.names import pascal


@dataclass
class Node:
    name: str
    module: str
    definition: Definition
    fields: list[Field]
    declared: bool  # or else it is a predecessor whose work is done elsewhere
    parent: "Node | None" = None
    predecessor: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    @property
    def constant(self) -> str:
        return self.module.upper()

    @property
    def input(self) -> str:
        return f"{pascal(self.module)}Input"

    @property
    def output(self) -> str:
        return f"{pascal(self.module)}Output"

    @property
    def roles(self) -> tuple[Role, ...]:
        """The workers that it needs in this project."""
        if self.definition.external or not self.declared:
            return ()
        return ("executor",) if self.definition.leaf else ("splitter", "aggregator")

    @property
    def shape(self) -> Literal["fields", "BOTH", "INPUT", "OUTPUT", "any"]:
        """What decides its input's type. A pair is a pair, whatever fields were declared."""
        if self.predecessor is None:
            return "fields" if self.fields else "any"
        passed = self.definition.predecessor_args
        return "fields" if self.fields and passed != "BOTH" else passed

    @property
    def follows_failures(self) -> bool:
        """Whether it may be given a failed predecessor's output, which can be null."""
        passed, when = self.definition.predecessor_args, self.definition.predecessor_when
        return self.predecessor is not None and passed != "INPUT" and when != "SUCCESS"

    @property
    def sample(self) -> Any:
        """An input that fits its model."""
        if self.predecessor and self.shape == "BOTH":
            return {"input": self.predecessor.sample, "output": None}
        if self.predecessor and self.shape == "INPUT":
            return self.predecessor.sample
        return {each.name: each.sample for each in self.fields} or None

    def misfits(self, value: Any) -> list[str]:
        """The names of the declared fields that `value` lacks, or holds in another type."""
        given = value if isinstance(value, dict) else {}

        def fits(each: Field) -> bool:
            held, wanted = given.get(each.name, given.get(each.identifier)), type(each.sample)
            if type(held) is float and wanted is int:
                return held.is_integer()  # JSON does not tell 5.0 from 5
            return type(held) is wanted or (type(held) is int and wanted is float)

        return [each.name for each in self.fields if not fits(each)]


def link(
    definitions: Mapping[str, Definition],
    fields: Mapping[str, list[Field]],
    modules: Mapping[str, str],
) -> list[Node]:
    """In an order that puts each after its parent and its predecessor."""
    starters = {
        name: filter(None, (each.parent_process_type, each.predecessor_process_type))
        for name, each in definitions.items()
    }
    nodes: dict[str, Node] = {}
    for name in TopologicalSorter(starters).static_order():
        definition = definitions.get(name, Definition())
        nodes[name] = node = Node(
            name,
            modules[name],
            definition,
            fields.get(name, []),
            declared=name in definitions,
            parent=nodes.get(definition.parent_process_type or ""),
            predecessor=nodes.get(definition.predecessor_process_type or ""),
        )
        if node.parent:
            node.parent.children.append(node)
    return list(nodes.values())
