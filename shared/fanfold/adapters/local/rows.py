"""Rows in SQLite."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from fanfold.adapters.local.database import Database
from fanfold.engine.store.ports import MAX_ROW_BYTES, Change, Index, Key, Row, Stale

_COLUMNS = "part, sort, kind, body, version, writer, outbox, indexes, expires, format"
_MAX_PARTITION_BYTES, _MAX_SORT_BYTES = 2048, 1024  # DynamoDB's
_LAST = "\U0010ffff"


class SqliteRows:
    """One table. `on_change` is its change feed, called after each write that adds actions."""

    def __init__(
        self, database: Database, table: str, on_change: Callable[[Change], object] | None = None
    ) -> None:
        self._database = database
        self._table = table
        self._on_change = on_change
        self._select = f"SELECT {_COLUMNS} FROM {table} WHERE part = ?"
        indexes = "".join(
            f"""CREATE INDEX IF NOT EXISTS {table}_{index} ON {table} ({", ".join(_columns(index))})
                WHERE indexes IS NOT NULL;"""
            for index in Index
        )
        database.script(
            f"""BEGIN;
            CREATE TABLE IF NOT EXISTS {table} (
                part TEXT NOT NULL, sort TEXT NOT NULL, kind TEXT NOT NULL,
                version INTEGER NOT NULL, writer TEXT NOT NULL, format INTEGER NOT NULL,
                expires INTEGER, indexes TEXT, outbox TEXT NOT NULL, body TEXT NOT NULL,
                PRIMARY KEY (part, sort));
            {indexes} COMMIT;"""
        )

    def get(self, key: Key) -> Row | None:
        found = self._database.fetch(f"{self._select} AND sort = ?", key)
        return _row(*found[0]) if found else None

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        return {key: row for key in keys if (row := self.get(key))}

    def query(
        self, partition: str, prefix: str = "", *, after: str = "", limit: int | None = None
    ) -> Iterator[Row]:
        found = self._database.fetch(
            f"{self._select} AND sort >= ? AND sort < ? AND sort > ? ORDER BY sort LIMIT ?",
            (partition, prefix, prefix + _LAST, after, -1 if limit is None else limit),
        )
        return (_row(*columns) for columns in found)

    def indexed(
        self, index: Index, partition: str, *, before: str, limit: int, descending: bool
    ) -> list[tuple[str, Key]]:
        group, position = _columns(index)
        found = self._database.fetch(
            f"""SELECT {position}, part, sort FROM {self._table}
            WHERE indexes IS NOT NULL AND {group} = ? AND {position} < ?
            ORDER BY {position} {"DESC" if descending else "ASC"} LIMIT ?""",
            (partition, before, limit),
        )
        return [(at, Key(part, sort)) for at, part, sort in found]

    def put(self, row: Row) -> None:
        indexes = json.dumps(row.indexes) if row.indexes else None
        _refuse_what_aws_would(row, indexes)
        fields = (row.kind, row.body, row.version, row.writer, row.outbox, indexes, row.expires)
        if row.version == 1:
            statement = f"""INSERT INTO {self._table} ({_COLUMNS})
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO NOTHING"""
        else:
            statement = f"""UPDATE {self._table} SET kind = ?3, body = ?4, version = ?5,
                writer = ?6, outbox = ?7, indexes = ?8, expires = ?9, format = ?10
                WHERE part = ?1 AND sort = ?2 AND version = ?5 - 1"""
        if not self._database.change(statement, (*row.key, *fields, row.format)):
            raise Stale(self.get(row.key))
        if row.outbox and self._on_change:
            self._on_change(Change(row.key, row.outbox))

    def delete(self, key: Key) -> None:
        self._database.fetch(f"DELETE FROM {self._table} WHERE part = ? AND sort = ?", key)

    def purge(self, now: float) -> None:
        """What DynamoDB's time to live does."""
        self._database.fetch(f"DELETE FROM {self._table} WHERE expires <= ?", (now,))


def _columns(index: Index) -> tuple[str, str]:
    return f"json_extract(indexes, '$.{index}[0]')", f"json_extract(indexes, '$.{index}[1]')"


def _row(part: str, sort: str, *columns: Any) -> Row:
    kind, body, version, writer, outbox, indexes, expires, format_ = columns
    entries = json.loads(indexes) if indexes else {}
    keyed = {Index(name): Key(*entry) for name, entry in entries.items()}
    return Row(Key(part, sort), kind, body, version, writer, outbox, keyed, expires, format_)


def _refuse_what_aws_would(row: Row, indexes: str | None) -> None:
    partition, sort = (len(part.encode()) for part in row.key)
    if partition > _MAX_PARTITION_BYTES or sort > _MAX_SORT_BYTES:
        raise ValueError(f"The key of a {row.kind} row is too long.")
    names = 128  # of the attributes, and the short ones' values
    size = names + partition + sort + len(row.body.encode()) + len(row.outbox) + len(indexes or "")
    if size > MAX_ROW_BYTES:
        raise ValueError(f"A {row.kind} row of {size:,} bytes is past {MAX_ROW_BYTES:,}.")
