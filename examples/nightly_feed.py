"""Imports a folder of CSV files each night (feed -> file -> chunk), then publishes or alerts.

Each file has the columns `sku` and `quantity`. Try it with
`fanfold run examples/nightly_feed.py feed --args '{"folder": "inbox"}'`, or on its schedule
with `fanfold dev examples/nightly_feed.py`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from fanfold import App, Child, Context, PermanentError
from fanfold.sources import CsvChunk, csv_chunks, list_objects

app = App("nightly-feed")
feed = app.process("feed")
file = app.process("file", parent=feed, max_concurrency=20)
chunk = app.process("chunk", parent=file, attempts=5, timeout=120)
publish = app.process("publish", after=feed, when="success", receives="output")
alert = app.process("alert", after=feed, when="failure", receives="input")


class Feed(BaseModel):
    folder: str  # a path, or s3://bucket/folder


app.crontab("nightly", "30 2 * * *", feed, Feed(folder="inbox"), overlap="skip")


@feed.splitter
def files(source: Feed, context: Context) -> Iterator[Child]:
    for url in list_objects(source.folder, match="*.[cC][sS][vV]", ctx=context):
        yield file.child(url, key=url.rpartition("/")[2])


@file.splitter
def chunks(url: str, context: Context) -> Iterator[Child]:
    for part in csv_chunks(url, size=1_000_000, ctx=context):
        yield chunk.child(part)


@chunk.executor
def load(part: CsvChunk) -> dict[str, int]:
    stock: Counter[str] = Counter()
    for row in part.rows():
        try:
            stock[row["sku"]] += int(row["quantity"])
        except (KeyError, ValueError):
            raise PermanentError(f"This row needs a sku and a whole quantity: {row}") from None
    return stock


@file.aggregator
def merge(parts: Iterable[dict[str, int]]) -> dict[str, int]:
    stock: Counter[str] = Counter()
    for part in parts:
        stock.update(part)
    return stock


@feed.aggregator
def merge_files(files: Iterable[dict[str, int]]) -> dict[str, int]:
    stock = merge(files)
    if not stock:  # to publish that would take every product off sale
        raise PermanentError("It holds no CSV file with a product in it.")
    return stock


@publish.executor
def announce(stock: dict[str, int], context: Context) -> dict[str, int]:
    context.log.info("Published the stock of %d products.", len(stock))
    return {"products": len(stock), "units": sum(stock.values())}


@alert.executor
def warn(source: Feed, context: Context) -> str:
    causes = [error.message for error in context.predecessor.errors] if context.predecessor else []
    message = f"The feed in {source.folder} failed: {' '.join(causes)}"
    context.log.error("%s", message)
    return message
