"""How a worker's process ends: as a script does when it is idle, and at once when it is stopped."""

import atexit
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from fanfold.adapters.runner.open_files import OpenFiles

STOP = signal.SIGHUP  # apps and their libraries claim SIGTERM
STOP_SECONDS = 1.0  # for a stopped worker's exit handlers
THREAD_SECONDS = 5.0  # for threads that an idle worker left running
EXIT_SECONDS = 10.0  # for those, and then its exit handlers


class Ending:
    """Make this before the app is imported, so that its files are finished after its handlers."""

    def __init__(self, files: OpenFiles, lifeline: int) -> None:
        self._files = files
        self._pid = os.getpid()
        self._handlers_began = False
        signal.signal(STOP, self._stop)
        atexit.register(files.finish)
        threading.Thread(target=_stop_with_parent, args=(lifeline,), daemon=True).start()

    def begin(self) -> None:
        """Call this before returning to Python, which waits for threads and then runs handlers."""
        atexit.register(setattr, self, "_handlers_began", True)
        timer = threading.Timer(THREAD_SECONDS, self._give_up_on_threads)
        timer.daemon = True
        timer.start()
        # If the supervisor is killed meanwhile, no thread may be left to notice.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(EXIT_SECONDS + 2 * STOP_SECONDS))

    def _give_up_on_threads(self) -> None:
        if not self._handlers_began:
            threads = [each for each in threading.enumerate() if not each.daemon]
            names = ", ".join(each.name for each in threads if each is not threading.main_thread())
            print(
                f"A worker ends without waiting longer for its threads: {names}.", file=sys.stderr
            )
            os.killpg(0, STOP)

    def _stop(self, *_: object) -> None:
        """Never returns to the code that it interrupts, which could catch an exception."""
        if os.getpid() != self._pid:
            os._exit(128 + STOP)
        try:
            signal.signal(STOP, signal.SIG_IGN)
            self._files.flush_quietly()  # first, in case a handler hangs
            if self._handlers_began:
                self._files.finish()
            else:
                atexit._run_exitfuncs()
        finally:
            os.killpg(0, signal.SIGKILL)


def stop() -> NoReturn:
    """Ends this process and its children, from any thread."""
    with suppress(OSError):
        os.killpg(0, STOP)
    time.sleep(STOP_SECONDS)
    os.killpg(0, signal.SIGKILL)
    raise SystemExit(1)


def _stop_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    stop()
