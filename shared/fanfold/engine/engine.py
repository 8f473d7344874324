"""What every part of the engine is handed."""

from functools import lru_cache

from fanfold.core.manifest import Manifest
from fanfold.core.pages import Page
from fanfold.engine.settings import Settings
from fanfold.engine.store import keys
from fanfold.engine.store.catalog import Catalog
from fanfold.engine.store.dead_letters import DeadLetters
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.kinds import PAGE, PROCESS
from fanfold.engine.store.ports import Ports
from fanfold.engine.store.shell import Shell
from fanfold.engine.store.values import Values


class Engine:
    """Holds no state but caches, so any number may share one store."""

    def __init__(self, ports: Ports, manifest: Manifest, settings: Settings | None = None) -> None:
        self.ports = ports
        self.clock = ports.clock
        self.manifest = manifest
        self.settings = settings or Settings()
        self.shell = Shell(ports.rows, ports.clock, self.settings.sweep_interval)
        self.values = Values(ports.blobs, self.settings)
        self.catalog = Catalog(ports, manifest, self.settings, self.shell)
        self.dead_letters = DeadLetters(self.shell, ports.clock, self.settings)
        self.backlogs: dict[str, tuple[float, float]] = {}  # queue: when it was asked, and its age
        self.slow_types: set[str] = set()  # as leaves have shown here, until a range is quick
        self.page = lru_cache(maxsize=128)(self._page)
        self.type_of = lru_cache(maxsize=128)(self._type_of)

    def _page(self, partition: str) -> Page:
        """A page that its parent is known to have counted."""
        stored = self.shell.load(PAGE, keys.page(partition))
        if stored is None:
            raise Unreadable(f"The page {partition} is missing.")
        return stored.state

    def _type_of(self, tenant: str, process_id: str | None) -> str | None:
        """The type of a process that has a row, as every parent does."""
        stored = process_id and self.shell.load(PROCESS, keys.process(tenant, process_id))
        return stored.state.type if stored else None
