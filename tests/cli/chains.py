"""An app whose jobs set other work off. A step fails while a file `broken-STEP` exists."""

from pathlib import Path

from fanfold import App, Completion, PermanentError

app = App("chains")


def step(name, *words):
    if Path(f"broken-{name}").exists():
        raise PermanentError(f"{name} is broken")
    with open("done.log", "a") as file:
        print(name, *words, file=file)


load = app.process("load")
part = app.process("part", parent=load)
index = app.process("index", after=part, when="success", receives="output")
publish = app.process("publish", after=load, when="always", receives="output")
mail = app.process("mail", after=publish, when="success", receives="output")


@load.splitter
def parts(count):
    return map(part.child, range(1, count + 1))


@part.executor
def read(number):
    step(f"part{number}")
    return number


@index.executor
def note(number):
    step(f"index{number}")


@load.aggregator
def total(numbers):
    return sum(numbers)


@publish.executor
def put(total):
    step("publish", total)
    return total


@mail.executor
def send(total):
    step("mail", total)


@app.subscriber("ProcessCompleted", process=load)
def hear(completion: Completion):
    step("heard", completion.output)


endless = app.process("endless")
level = app.process("level", parent=endless, leaf=False)
twig = app.process("twig", parent=endless)
twig.executor(lambda _: 1)


@endless.splitter
@level.splitter
def deeper(twigs):
    yield from map(twig.child, range(twigs))
    yield level.child(twigs)


forest = app.process("forest")


@forest.splitter
def trees(count):
    yield from (load.child(1) for _ in range(count))
    yield level.child(0)


bulky = app.process("bulky")
lump = app.process("lump", parent=bulky, attempts=1)


@bulky.splitter
def lumps(order):
    return (lump.child([number, order["bytes"]]) for number in range(order["count"]))


@lump.executor
def fill(order):
    number, size = order
    return str(number).ljust(size)


@bulky.aggregator
def weigh(texts):
    return sum(map(len, texts))
