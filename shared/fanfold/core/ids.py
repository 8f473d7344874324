"""Ids are derived, not drawn, so that "create if absent" is the receipt for any repeat."""

import hashlib
import json
import re
from typing import NamedTuple

from fanfold.core.refusals import Invalid

DEFAULT_TENANT = "default"
TENANT_PATTERN = r"[A-Za-z0-9_@+=:-][A-Za-z0-9_.@+=:-]{0,127}"

_CHILD = re.compile(r"([0-9a-f]{20})-(0|[1-9][0-9]{0,11})-(0|[1-9][0-9]?)")
_RUN = re.compile(r"run_[0-9a-f]{20}")


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=10).hexdigest()


def run_id(*origin: object) -> str:
    return "run_" + digest(*origin)


def is_run_id(text: str) -> bool:
    return _RUN.fullmatch(text) is not None


class Position(NamedTuple):
    """Where a child stands. Its id is this, spelled out."""

    family: str  # the digest of the parent's id, which keeps ids short at any depth
    page: int
    place: int

    @property
    def id(self) -> str:
        return f"{self.family}-{self.page}-{self.place}"


def position_of(process_id: str) -> Position | None:
    found = _CHILD.fullmatch(process_id)
    return Position(found[1], int(found[2]), int(found[3])) if found else None


def check_tenant(tenant: str) -> str:
    if not re.fullmatch(TENANT_PATTERN, tenant):
        raise Invalid(
            f"The tenant {tenant[:140]!r} must be 1 to 128 letters, digits or any of _.@+=:- "
            "and must not start with a dot."
        )
    return tenant


def idempotency_key(process_id: str, role: str, epoch: int) -> str:
    """The same on every attempt and redrive, but an aggregator's input changes with a redrive."""
    return f"{process_id}:{role}:{epoch}" if role == "aggregator" else f"{process_id}:{role}"
