"""An app whose workers fork, keep files open, leave threads behind and stop at breakpoints."""

import asyncio
import atexit
import functools
import gzip
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from fanfold import App, Context

app = App("workers")
LINES = open("lines.log", "a")  # noqa: SIM115
PACKED = gzip.open(f"packed-{os.getpid()}.gz", "wt")  # noqa: SIM115
held = []


class Finalised:
    def __del__(self, rename=os.rename, name=f"{os.getpid()}.finalised"):  # noqa: B008
        rename(self.marker, name)


finalised = Finalised()
finalised.marker = f"{os.getpid()}.alive"
Path(finalised.marker).touch()


@functools.cache
def opened_late():
    return Path("late.log").open("a")


@atexit.register
def write_what_is_held():
    with open("held.log", "a") as file:
        file.writelines(f"{each}\n" for each in held)
    Path(f"ended-{os.getpid()}").touch()


def fork(ending):
    """The copy's exit status, or `None` in a copy that is to go on."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if ending == "exit":
        sys.exit(3)
    if ending == "raise":
        raise ValueError("the copy broke")
    return None


forks = app.process("forks")
forking = app.process("forking", parent=forks)
forking_async = app.process("forking_async", parent=forks)
ENDINGS = ("exit", "return", "raise")


@forks.splitter
def fork_in_a_split(count: int):
    for number in range(count):
        if number < 3:
            fork(ENDINGS[number])
        yield (forking, forking_async)[number % 2].child(number)


@forking.executor
def fork_in_a_leaf(number: int):
    LINES.write(f"{number}\n")
    return [number, fork(ENDINGS[number % 3]) if number % 5 == 0 else "no copy"]


@forking_async.executor
async def fork_in_a_task(number: int):
    await asyncio.sleep(0)
    return fork_in_a_leaf(number)


@forks.aggregator
def fork_in_an_aggregator(outputs):
    for ending in ENDINGS:
        if fork(ending) is None:
            return "the copy's"
    if fork("return") is None:
        return list(outputs)
    return list(outputs)


@app.process("pools").executor
def use_pools(_, context: Context):
    def speak():
        context.progress(50)
        sys.exit(7 + context.cancelled)

    speaker = multiprocessing.get_context("fork").Process(target=speak)
    speaker.start()
    speaker.join()
    with multiprocessing.Pool(2) as pool, ProcessPoolExecutor(2) as executor:
        return [speaker.exitcode, pool.map(abs, [-1, -2]), list(executor.map(abs, [-3, -4]))]


writes = app.process("writes")
write = app.process("write", parent=writes, attempts=1, timeout=2)


@writes.splitter
def numbered(order: dict):
    for number in range(order["count"]):
        yield write.child(number)
    if "then" in order:
        yield write.child(order["then"])


@write.executor
def write_or_misbehave(what: int | str):
    if isinstance(what, int):
        for file in (LINES, opened_late(), PACKED):
            file.write(f"{what}\n")
        held.append(what)
        print("wrote", what)
        return
    print(f"about to {what}")
    print("and half a line", end="")
    if what == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    Path("hanging").touch()
    try:
        time.sleep(10**6)
    finally:
        Path("went-on").touch()


@app.process("strays").executor
def leave_strays(_):
    def finish_late():
        threading.main_thread().join()
        LINES.write("late\n")

    threading.Thread(target=finish_late).start()
    threading.Thread(target=time.sleep, args=(10**6,), name="sleeper").start()
    return [os.getpid(), subprocess.Popen(["sleep", "1000"]).pid]


@app.process("full", attempts=1).executor
def write_to_a_full_disk(_):
    held.append(open("/dev/full", "w"))  # noqa: SIM115
    held[-1].write("lost")


words = app.process("words", backoff=0)
word = app.process("word", parent=words)
word.executor(lambda value: value)
words.aggregator(lambda outputs: sorted(outputs))


@words.splitter
def walk_a_set(count: int, context: Context):
    yield from map(word.child, {f"word {number}" for number in range(count)})
    if context.attempt == 1:
        os._exit(1)


stops = app.process("stops")
stop = app.process("stop", parent=stops, timeout=2, backoff=0)
stops.splitter(lambda ways: map(stop.child, ways))
stops.aggregator(lambda outputs: list(outputs))


@stop.executor
def stop_at_a_breakpoint(way: str, context: Context):
    secret = 6 * 7
    if way == "pdb":
        import pdb

        pdb.set_trace()
    else:
        breakpoint()
    return [secret, context.attempt]
