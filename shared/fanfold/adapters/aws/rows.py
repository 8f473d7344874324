"""Rows in a DynamoDB table."""

from collections.abc import Iterator, Sequence
from typing import Any

from botocore.exceptions import ClientError

from fanfold.adapters.aws.clients import Clients, tries
from fanfold.adapters.aws.items import (
    INDEX_KEYS,
    PARTITION,
    SORT,
    VERSION,
    Item,
    item_of,
    key_item,
    key_of,
    row_of,
)
from fanfold.engine.store.ports import Clock, Index, Key, Row, Stale

_BATCH_KEYS = 100


class DynamoRows:
    def __init__(self, clients: Clients, table: str, clock: Clock) -> None:
        self._clients = clients
        self._table = table
        self._clock = clock

    def get(self, key: Key) -> Row | None:
        answer = self._clients.dynamodb.get_item(
            TableName=self._table, Key=key_item(key), ConsistentRead=True
        )
        return row_of(answer["Item"]) if "Item" in answer else None

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        wanted = [key_item(key) for key in dict.fromkeys(keys)]  # DynamoDB refuses a repeated key
        found: dict[Key, Row] = {}
        for first in range(0, len(wanted), _BATCH_KEYS):
            left = wanted[first : first + _BATCH_KEYS]
            while left:
                left = self._read_some(left, found)
        return found

    def _read_some(self, keys: list[Item], found: dict[Key, Row]) -> list[Item]:
        """Returns the keys still unread. An answer stops at 16 MB, so any progress will do."""
        for _ in tries(self._clock, 8):
            answer = self._clients.dynamodb.batch_get_item(
                RequestItems={self._table: {"Keys": keys, "ConsistentRead": True}}
            )
            for item in answer["Responses"].get(self._table, ()):
                found[key_of(item)] = row_of(item)
            unread = answer.get("UnprocessedKeys", {}).get(self._table)
            left = list(unread["Keys"]) if unread else []
            if len(left) < len(keys):
                return left
        raise RuntimeError(f"DynamoDB kept leaving {len(keys)} rows of a batch unread.")

    def query(
        self, partition: str, prefix: str = "", *, after: str = "", limit: int | None = None
    ) -> Iterator[Row]:
        condition, values = f"{PARTITION} = :partition", {":partition": {"S": partition}}
        request: dict[str, Any] = {}
        if prefix:
            condition += f" AND begins_with({SORT}, :prefix)"
            values[":prefix"] = {"S": prefix}
        if after and after >= prefix:
            # DynamoDB refuses a starting key that is outside the condition.
            if not after.startswith(prefix):
                return iter(())
            request["ExclusiveStartKey"] = key_item(Key(partition, after))
        items = self._items(
            limit,
            KeyConditionExpression=condition,
            ExpressionAttributeValues=values,
            ConsistentRead=True,
            **request,
        )
        return map(row_of, items)

    def indexed(
        self, index: Index, partition: str, *, before: str, limit: int, descending: bool
    ) -> list[tuple[str, Key]]:
        if not before:
            return []  # nothing sorts before it, and DynamoDB refuses an empty key
        partition_name, sort_name = INDEX_KEYS[index]
        items = self._items(
            limit,
            IndexName=index.value,
            KeyConditionExpression=f"{partition_name} = :partition AND {sort_name} < :before",
            ExpressionAttributeValues={":partition": {"S": partition}, ":before": {"S": before}},
            ScanIndexForward=not descending,
        )
        return [(item[sort_name]["S"], key_of(item)) for item in items]

    def _items(self, limit: int | None, **request: Any) -> Iterator[Item]:
        """Asks for no more than is still wanted, since every item read is billed."""
        while limit is None or limit > 0:
            if limit is not None:
                request["Limit"] = limit
            page = self._clients.dynamodb.query(TableName=self._table, **request)
            yield from page["Items"]
            if "LastEvaluatedKey" not in page:
                return
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
            if limit is not None:
                limit -= len(page["Items"])

    def put(self, row: Row) -> None:
        condition: dict[str, Any]
        if row.version == 1:
            # Two makers of one derived id: the first wins, and the row is the second's receipt.
            condition = {"ConditionExpression": f"attribute_not_exists({PARTITION})"}
        else:
            # Two deciders on one state: the loser decides again, on the row that comes back.
            condition = {
                "ConditionExpression": f"{VERSION} = :read",
                "ExpressionAttributeValues": {":read": {"N": str(row.version - 1)}},
            }
        try:
            self._clients.dynamodb.put_item(
                TableName=self._table,
                Item=item_of(row),
                ReturnValuesOnConditionCheckFailure="ALL_OLD",
                **condition,
            )
        except ClientError as error:
            if error.response["Error"]["Code"] != "ConditionalCheckFailedException":
                raise
            current: Any = error.response.get("Item")
            raise Stale(row_of(current) if current else None) from None

    def delete(self, key: Key) -> None:
        self._clients.dynamodb.delete_item(TableName=self._table, Key=key_item(key))
