"""Upgrades a row of an older format as it is read. It is saved in today's when it next changes.

To change what is stored, other than by adding a field with a default: raise `FORMAT`, add a step
here for each kind that changes, and record a sample with `python -m tests.format.sample`.
"""

import json
from collections.abc import Callable
from typing import Any

from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.ports import FORMAT, Row

# From a state's JSON in one format to the next. Fields at their default are absent from it.
Step = Callable[[dict[str, Any]], dict[str, Any]]

# By the format that they upgrade from, and then by kind.
STEPS: dict[int, dict[str, Step]] = {}


def current_body(row: Row) -> str:
    if row.format == FORMAT:
        return row.body
    if row.format not in STEPS:
        raise Unreadable(f"The row {row.key} has format {row.format}, and this release {FORMAT}.")
    try:
        sent, state = json.loads(row.body)
        for number in range(row.format, FORMAT):
            if step := STEPS[number].get(row.kind):
                state = step(state)
    except (ValueError, LookupError, TypeError) as error:
        raise Unreadable(f"The row {row.key} cannot be upgraded: {error!r}.") from error
    return json.dumps([sent, state])
