"""The definitions in force: those declared, under the overrides and additions that are stored."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from fanfold.core.definitions import Definition, checked, refuse_broken_links, refuse_cycles
from fanfold.core.equality import same
from fanfold.core.manifest import COMPLETED, Manifest
from fanfold.core.refusals import Conflict, Invalid, NotFound, TooLarge, refuse_stale
from fanfold.core.snapshot import Snapshot
from fanfold.engine.settings import Settings
from fanfold.engine.store import keys
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.kinds import SNAPSHOT
from fanfold.engine.store.ports import Ports
from fanfold.engine.store.shell import Kind, Labels, Shell
from fanfold.models.views import DefinitionView

MAX_BYTES = 300 * 1024  # of all definitions together, which share a row


@dataclass(frozen=True, slots=True)
class Override:
    fields: dict[str, Any]  # by their JSON names
    version: int
    actor: str | None = None


@dataclass(frozen=True, slots=True)
class Overrides:
    """All in one row, so that two edits cannot each be valid and together form a cycle."""

    by_type: dict[str, Override] = field(default_factory=dict)
    version: int = 0


_OVERRIDES = Kind("overrides", Overrides, lambda _: Labels())
_KEY = keys.single("", "overrides", "")

Views = dict[str, DefinitionView]  # by process type


class Catalog:
    def __init__(self, ports: Ports, manifest: Manifest, settings: Settings, shell: Shell) -> None:
        self._rows = ports.rows
        self._manifest = manifest
        self._declared = manifest.definitions
        self._read_only = settings.read_only_definitions
        self._state = shell
        self._shell = Shell(ports.definitions, ports.clock, settings.sweep_interval)
        self._snapshots: dict[str, Snapshot] = {}
        self._current: tuple[Overrides, Snapshot] | None = None

    def current(self) -> Snapshot:
        """What a new run pins. It costs one consistent read, so an edit applies to the next."""
        overrides = self._overrides()
        if self._current is None or self._current[0] != overrides:
            snapshot = self._snapshot_of(overrides)
            # A deployment may have closed a cycle that an older override began.
            refuse_cycles(snapshot.definitions)
            key = keys.single("", "snapshot", snapshot.hash)
            if self._rows.get(key) is None:
                self._state.create(SNAPSHOT, key, snapshot)
            self._snapshots[snapshot.hash] = snapshot
            self._current = (overrides, snapshot)
        return self._current[1]

    def snapshot(self, name: str) -> Snapshot:
        if name not in self._snapshots:
            stored = self._state.load(SNAPSHOT, keys.single("", "snapshot", name))
            if stored is None:
                raise Unreadable(f"The definitions snapshot {name} is missing.")
            self._snapshots[name] = stored.state.named(name)
        return self._snapshots[name]

    def views(self) -> Views:
        return self._views(self._overrides())

    def view(self, process_type: str) -> DefinitionView:
        return _find(self.views(), process_type)

    def add(self, process_type: str, given: Definition, actor: str | None = None) -> DefinitionView:
        def check(views: Views) -> None:
            if process_type in views:
                raise Conflict(f"The process type {process_type!r} is already defined.")

        return self._edit(process_type, given, actor, check)[process_type]

    def override(
        self,
        process_type: str,
        given: Definition,
        version: int | None = None,
        actor: str | None = None,
        declaration: Definition | None = None,
    ) -> DefinitionView:
        """Replaces what is stored with the fields that `given` sets. Others stay as declared.

        `version` and `declaration` are those that the caller read, and guard what changed since.
        """

        def check(views: Views) -> None:
            existing = _find(views, process_type, version)
            if declaration is not None:
                _refuse_undoing_code(existing, given, declaration)

        return self._edit(process_type, given, actor, check)[process_type]

    def remove(self, process_type: str, version: int | None = None) -> None:
        """Deletes what is stored, which brings a declared definition back."""

        def check(views: Views) -> None:
            if not _find(views, process_type, version).version:
                raise Conflict(
                    f"{process_type!r} is declared in code and has no override to delete."
                )

        self._edit(process_type, None, None, check)

    def _edit(
        self, name: str, given: Definition | None, actor: str | None, check: Callable[[Views], None]
    ) -> Views:
        if self._read_only:
            raise Conflict("Definitions are read-only in this deployment.")

        def decide(old: Overrides | None) -> Overrides:
            old = old or Overrides()
            check(self._views(old))
            by_type = {other: kept for other, kept in old.by_type.items() if other != name}
            if given is not None:
                by_type[name] = Override(self._differences(name, given), old.version + 1, actor)
            new = replace(old, by_type=by_type, version=old.version + 1)
            definitions = self._snapshot_of(new).definitions
            # What a deployment has broken may take several deletions to mend.
            if given is not None or _is_sound(self._merged(old)):
                refuse_broken_links(definitions)
            if given is not None:
                self._require_when(name, given)
                self._manifest.refuse_unservable(name, definitions)
            return new

        saved = self._shell.update(_OVERRIDES, _KEY, decide)
        assert saved is not None
        return self._views(saved.state)

    def _differences(self, name: str, given: Definition) -> dict[str, Any]:
        declared = self._declared.get(name, Definition()).model_dump()
        fields = _fields_set(given)
        stored = {key: value for key, value in fields.items() if not same(value, declared[key])}
        if self._adds_predecessor(name, given):
            stored["predecessorWhen"] = given.predecessor_when  # a choice, even if the default
        return stored

    def _adds_predecessor(self, name: str, given: Definition) -> bool:
        declared = self._declared.get(name, Definition())
        return bool(given.predecessor_process_type and not declared.predecessor_process_type)

    def _require_when(self, name: str, given: Definition) -> None:
        if self._adds_predecessor(name, given) and "predecessor_when" not in given.model_fields_set:
            raise Invalid(
                f"The process type {name!r} has a predecessor, so it needs predecessorWhen: "
                "SUCCESS, FAILURE or ALWAYS."
            )

    def _overrides(self) -> Overrides:
        stored = self._shell.load(_OVERRIDES, _KEY)
        return stored.state if stored else Overrides()

    def _merged(self, overrides: Overrides) -> dict[str, Definition]:
        merged = dict(self._declared)
        for name, override in overrides.by_type.items():
            base = merged.get(name, Definition()).model_dump()
            merged[name] = checked(
                Definition, base | override.fields, f"The definition of {name!r}"
            )
        return merged

    def _snapshot_of(self, overrides: Overrides) -> Snapshot:
        manifest, definitions = self._manifest, self._merged(overrides)
        listener = manifest.subscriptions.get(COMPLETED)
        snapshot = Snapshot(
            definitions=definitions,
            aggregated=tuple(n for n, roles in manifest.workers.items() if "aggregator" in roles),
            subscribed=tuple(n for n in definitions if listener and listener.covers(n)),
        )
        try:
            size = len(snapshot.model_dump_json().encode())
        except ValueError as error:
            raise Invalid(f"A definition cannot be stored: {error}.") from None
        if size > MAX_BYTES:
            raise TooLarge(f"The definitions take {size:,} bytes, past the limit of {MAX_BYTES:,}.")
        return snapshot

    def _views(self, overrides: Overrides) -> Views:
        views = {}
        for name, definition in sorted(self._merged(overrides).items()):
            override = overrides.by_type.get(name, Override({}, 0))
            views[name] = DefinitionView(
                **dict(definition),
                process_type=name,
                declared=name in self._declared,
                overridden=list(override.fields) if name in self._declared else [],
                version=override.version,
                updated_by=override.actor,
                input_schema=self._manifest.input_schemas.get(name),
                declaration=self._declared.get(name),
            )
        return views


def _fields_set(given: Definition) -> dict[str, Any]:
    return given.model_dump(include=given.model_fields_set & set(Definition.model_fields))


def _find(views: Views, process_type: str, version: int | None = None) -> DefinitionView:
    if process_type not in views:
        raise NotFound(f"There is no process type {process_type!r}.")
    refuse_stale(f"The definition of {process_type!r}", views[process_type].version, version)
    return views[process_type]


def _refuse_undoing_code(existing: DefinitionView, given: Definition, seen: Definition) -> None:
    then, now = seen.model_dump(), (existing.declaration or Definition()).model_dump()
    in_force = existing.model_dump(include=set(Definition.model_fields))
    undone = [
        name
        for name, value in _fields_set(given).items()
        if not same(then[name], now[name]) and not same(value, in_force[name])
    ]
    if undone:
        raise Conflict(
            f"The code has changed the {', '.join(undone)} of {existing.process_type!r} since the "
            "definition was read: read it again and repeat the edit."
        )


def _is_sound(definitions: dict[str, Definition]) -> bool:
    try:
        refuse_broken_links(definitions)
    except Invalid:
        return False
    return True
