"""Writes a split's children as pages, for the parent to count."""

from fanfold.core.failures import storable
from fanfold.core.pages import MAX_KEY_LENGTH, PAGE_BYTES, PAGE_SIZE, Entry, Page
from fanfold.core.process.family import Checkpoint
from fanfold.core.process.results import NewPages
from fanfold.core.process.state import Process
from fanfold.core.refusals import Invalid, TooLarge
from fanfold.engine.engine import Engine
from fanfold.engine.runs import lifecycle
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PAGE


class PageWriter:
    """Appends after the pages that `parent` had counted when it named its present writer."""

    def __init__(self, engine: Engine, parent: Process) -> None:
        self._engine = engine
        self._parent = parent
        self._types = engine.catalog.snapshot(parent.terms.snapshot).definitions
        self._children = parent.family.size
        self._first = parent.family.pages
        self._bytes = 0
        self.sizes: list[int] = []  # of the pages written and not yet handed to the parent
        self.buffer: list[Entry] = []

    @property
    def position(self) -> tuple[int, int]:
        """The page and place of the next child."""
        return self._first + len(self.sizes), len(self.buffer)

    def entry(
        self, process_type: str, text: str, key: str, alias: str = "", leaf: bool | None = None
    ) -> Entry:
        """Checks a child, and stores its input if that is large."""
        if process_type not in self._types:
            raise Invalid(f"The split made a child of type {process_type!r}, which is not defined.")
        if len(key) > MAX_KEY_LENGTH:
            raise TooLarge(f"A child's key is past the limit of {MAX_KEY_LENGTH} characters.")
        scope, values = self._parent.scope, self._engine.values
        value = values.store(scope.tenant, scope.run_id, values.checked(text))
        return Entry(process_type, value, key and storable(key), alias, leaf)

    def make_room(self, children: int) -> None:
        settings = self._engine.settings
        if self._children + children > settings.max_children:
            limit = f"{settings.max_children:,} (max_children)"
            raise TooLarge(f"The split made more children than the limit of {limit}.")
        if children and self._parent.depth >= settings.max_depth:
            raise TooLarge(
                f"The tree is deeper than the limit of {settings.max_depth} (max_depth)."
            )

    def add(self, entry: Entry) -> None:
        self.make_room(1)
        self._children += 1
        self._bytes += len(entry.input) + len(entry.type) + len(entry.alias) + len(entry.key)
        self.buffer.append(entry)
        if len(self.buffer) == PAGE_SIZE or self._bytes >= PAGE_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self.buffer:
            return
        parent, number = self._parent, self.position[0]
        page = Page(
            scope=parent.scope,
            parent_id=parent.id,
            parent_alias=parent.alias,
            depth=parent.depth + 1,
            number=number,
            fence=parent.family.fence,
            created_at=round(self._engine.clock.now(), 3),
            entries=tuple(self.buffer),
        )
        # If a later writer's page stands, this writer is stale and the parent will not count it.
        self._engine.shell.update(
            PAGE,
            keys.page(keys.partition_of(parent.scope.tenant, parent.id, number)),
            lambda old: old if old and old.fence > page.fence else page,
            absent=True,
        )
        self.sizes.append(len(self.buffer))
        self.buffer, self._bytes = [], 0

    def take(self, checkpoint: Checkpoint | None = None) -> NewPages:
        """The pages written since the last take."""
        added = self._children - self._parent.family.size
        share = lifecycle.share_of(self._engine, self._parent, added)
        writer = self._parent.family.writer
        pages = NewPages(writer, self._first, tuple(self.sizes), share, checkpoint)
        self._first, self.sizes = self.position[0], []
        return pages
