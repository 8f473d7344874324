"""Imports a CSV file with the columns `sku` and `quantity` into the Postgres table `stock`.

Chunks are loaded side by side into a staging table. Once all are there, one transaction puts them
in place of the rows that the same file gave before. So a reader of `stock` sees one whole version
of each file, however often it is run, retried or redriven.

`DATABASE` holds the login, as the JSON of an RDS secret: `host`, `port`, `dbname`, `username` and
`password`. Try it with `fanfold run examples/postgres_import.py file --args '"stock.csv"'`.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from fanfold import App, Child, Context, PermanentError
from fanfold.sources import CsvChunk, csv_chunks

if TYPE_CHECKING:
    from psycopg import Connection

TABLES = """
CREATE TABLE IF NOT EXISTS stock (
    source text, id bigint, sku text NOT NULL, quantity bigint NOT NULL,
    PRIMARY KEY (source, id)
);
CREATE TABLE IF NOT EXISTS imports (
    id text PRIMARY KEY, source text NOT NULL, number bigserial,
    published boolean NOT NULL DEFAULT false
);
CREATE TABLE IF NOT EXISTS staged (
    import_id text, chunk text, id bigserial, sku text NOT NULL, quantity bigint NOT NULL,
    PRIMARY KEY (import_id, chunk, id)
);
"""

app = App("imports")
file = app.process("file", pool="database", config={"chunk_bytes": 5_000_000})
chunk = app.process("chunk", parent=file, pool="database")


class Part(BaseModel):
    import_id: str
    chunk: CsvChunk


@file.splitter
def chunks(url: str, context: Context) -> Iterator[Child]:
    if context.cursor is None:
        register(context.process_id, url)
    for each in csv_chunks(url, size=context.config["chunk_bytes"], ctx=context):
        yield chunk.child(Part(import_id=context.process_id, chunk=each))


@chunk.executor
def stage(part: Part, context: Context) -> int:
    """A chunk may run twice, even at once, so it replaces what it staged before."""
    rows = [checked(row) for row in part.chunk.rows()]
    owner = (part.import_id, context.idempotency_key)
    with connect() as database:
        lock(database, f"chunk {context.idempotency_key}")
        database.execute("DELETE FROM staged WHERE import_id = %s AND chunk = %s", owner)
        statement = "COPY staged (import_id, chunk, sku, quantity) FROM STDIN"
        with database.cursor().copy(statement) as copy:
            for row in rows:
                copy.write_row((*owner, *row))
    return len(rows)


@file.aggregator
def publish(counts: Iterable[int], url: str, context: Context) -> int | None:
    """Gives the number of rows that `stock` then has from the file."""
    # An aggregator runs after failures too. What is staged stays, for a redrive.
    if not all(child.successful for child in context.children()):
        return None
    if (expected := sum(counts)) == 0:
        raise PermanentError(f"{url} has no rows, so the rows that it gave before are kept.")
    with connect() as database:
        [source] = one(database, "SELECT source FROM imports WHERE id = %s", context.process_id)
        lock(database, f"source {source}")
        if is_outdated(database, context.process_id):
            context.log.info("This import of %s, or a later one, is published already.", source)
        else:
            replace_rows(database, context.process_id, source, expected)
        discard_staged(database, context.process_id)
        [rows] = one(database, "SELECT count(*) FROM stock WHERE source = %s", source)
    return int(rows)


def checked(row: dict[str, str]) -> tuple[str, int]:
    try:
        sku, quantity = row["sku"], int(row["quantity"])
    except (KeyError, ValueError):
        raise PermanentError(f"This row needs a sku and a whole quantity: {row}") from None
    return sku, quantity


def register(import_id: str, url: str) -> None:
    """Numbers the import just before it opens the file, so a higher number saw a later file."""
    source = url if url.startswith("s3://") else str(Path(url).expanduser().resolve())
    with connect() as database:
        lock(database, "tables")  # two first runs would otherwise both create them
        database.execute(TABLES)
        database.execute(
            "INSERT INTO imports (id, source) VALUES (%s, %s)"
            " ON CONFLICT (id) DO UPDATE SET number = excluded.number",
            [import_id, source],
        )


def is_outdated(database: "Connection[Any]", import_id: str) -> bool:
    query = """
        SELECT EXISTS (
            SELECT FROM imports this JOIN imports other USING (source)
            WHERE this.id = %s AND other.published AND other.number >= this.number
        )
    """
    return bool(one(database, query, import_id)[0])


def replace_rows(database: "Connection[Any]", import_id: str, source: str, expected: int) -> None:
    database.execute("DELETE FROM stock WHERE source = %s", [source])
    inserted = database.execute(
        "INSERT INTO stock (source, id, sku, quantity)"
        " SELECT %s, id, sku, quantity FROM staged WHERE import_id = %s",
        [source, import_id],
    ).rowcount
    if inserted != expected:  # raising rolls the transaction back
        raise PermanentError(f"{inserted} of {expected} rows are staged. Start a new run.")
    database.execute("UPDATE imports SET published = true WHERE id = %s", [import_id])


def discard_staged(database: "Connection[Any]", import_id: str) -> None:
    """This import's rows, and those of the file's earlier imports, which it has overtaken."""
    query = """
        DELETE FROM staged USING imports this JOIN imports other USING (source)
        WHERE this.id = %s AND other.number <= this.number AND staged.import_id = other.id
    """
    database.execute(query, [import_id])


def connect() -> "Connection[Any]":
    """As a `with` block it is one transaction, which commits at the end unless it raises."""
    import psycopg  # here, so that the CDK app needs no driver to import this file

    secret = json.loads(os.environ["DATABASE"])
    login = {name: secret[name] for name in ("host", "port", "dbname", "password")}
    database = psycopg.connect(user=secret["username"], **login)
    # Whatever the server's default, a statement must see what the last holder of a lock wrote.
    database.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
    return database


def lock(database: "Connection[Any]", name: str) -> None:
    """Waits for the lock of that name, and holds it until the transaction ends."""
    database.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


def one(database: "Connection[Any]", query: str, *values: str) -> Any:
    return database.execute(query, values).fetchone()
