"""Swaps workers for ones with the code as it is now, between attempts."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.util import cache_from_source
from pathlib import Path

import watchfiles

from fanfold.adapters.runner import SubprocessRunner, close_all
from fanfold.cli.common.text import say
from fanfold.cli.local.workers import STDERR, described
from fanfold.core.manifest import Manifest
from fanfold.core.refusals import Invalid
from fanfold.engine.supervisor.protocol import Call, Watcher
from fanfold.sdk.loader import split_reference


class Seat:
    """One worker's place. An attempt under way ends on the code that it began with."""

    def __init__(self, runner: SubprocessRunner) -> None:
        self._runner = runner
        self._next: SubprocessRunner | None = None
        self._in_use = False
        self._closed = False
        self._changed = threading.Condition()
        self._retiring: list[threading.Thread] = []

    def offer(self, runner: SubprocessRunner) -> None:
        with self._changed:
            if self._next:
                self._retire(self._next)
            self._next = runner
            self._swap()
            self._changed.notify()

    def prepare(self) -> None:
        """The engine calls this before it claims work, so no wait here costs an attempt."""
        while not self._closed:
            with self._used() as runner:
                try:
                    if not runner.boot().ready:
                        runner.describe()
                    return
                except Invalid as error:
                    # Its process died and took the old code along. The new would fail all its work.
                    runner.close()
                    with self._changed:
                        if not self._closed:
                            say(f"A worker waits until the app imports again. {error}", "yellow")
                        self._changed.wait_for(lambda: self._next or self._closed)
        raise Invalid("The server is stopping.")

    def run(self, call: Call, watcher: Watcher) -> str | None:
        with self._used() as runner:
            return runner.run(call, watcher)

    def interrupt(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._runner.interrupt()

    def close(self) -> None:
        with self._changed:
            runners = [self._runner, *filter(None, [self._next])]
        close_all(runners)
        for thread in self._retiring:
            thread.join()

    @contextmanager
    def _used(self) -> Iterator[SubprocessRunner]:
        with self._changed:
            self._in_use = True
        try:
            yield self._runner
        finally:
            with self._changed:
                self._in_use = False
                self._swap()

    def _swap(self) -> None:
        if self._next and not self._in_use and not self._closed:
            self._retire(self._runner)
            self._runner, self._next = self._next, None

    def _retire(self, runner: SubprocessRunner) -> None:
        """In the background, as its app may take seconds to clean up."""
        thread = threading.Thread(target=runner.close, daemon=True)
        thread.start()
        self._retiring = [*(each for each in self._retiring if each.is_alive()), thread]


def load(runners: list[SubprocessRunner]) -> Manifest:
    """Has every runner import the app now, while the files are known to be good."""
    manifest = Manifest.model_validate(described(runners))
    for runner in runners[1:]:
        runner.describe()
    return manifest


@contextmanager
def reloaded(seats: list[Seat], app: str) -> Iterator[Manifest]:
    """Changes every seat or, if the import or the block raises, none."""
    runners = [SubprocessRunner(app, STDERR, debuggable=True) for _ in seats]
    with ExitStack() as stack:
        stack.callback(close_all, runners)
        yield load(runners)
        stack.pop_all()
    for seat, runner in zip(seats, runners, strict=True):
        seat.offer(runner)


def changes(app: str) -> Iterator[list[Path]]:
    """The app's files that have changed. Often none: the first answer says that the watch is on."""
    for batch in _batches(_folder_of(app)):
        paths = sorted({Path(path) for _, path in batch})
        for path in paths:
            # Python trusts bytecode whose source has the same size and the same second.
            with suppress(OSError):
                Path(cache_from_source(path)).unlink()
        yield paths


def _batches(folder: Path) -> Iterator[set[tuple[watchfiles.Change, str]]]:
    watch = partial(
        watchfiles.watch,
        folder,
        watch_filter=_Code(),
        rust_timeout=50,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    try:
        yield from watch()
    except (OSError, RuntimeError) as error:  # such as more folders than the system will watch
        say(f"Only the files directly in {folder} are watched for changes: {error}", "yellow")
        yield from watch(recursive=False, force_polling=True)


def _folder_of(app: str) -> Path:
    """The folder from which the app and its neighbours are imported."""
    target = Path(split_reference(app)[0]).resolve()
    if not target.is_file():
        return Path.cwd()
    return next(folder for folder in target.parents if not (folder / "__init__.py").is_file())


class _Code(watchfiles.DefaultFilter):
    """Python, and definition files. Other JSON is more likely a worker's own output."""

    def __call__(self, change: watchfiles.Change, path: str) -> bool:
        if not super().__call__(change, path):
            return False
        if path.endswith(".json"):
            with suppress(OSError), open(path, "rb") as file:
                return b'"processMap"' in file.read(1 << 16)
        return path.endswith(".py")
