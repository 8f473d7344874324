"""Why a request is turned down. Each message is one sentence that names the cause."""


class Refusal(Exception):
    """The caller's request cannot be met, and nothing was stored."""


class Invalid(Refusal, ValueError):
    """The request is malformed, or names something that is not defined."""


class NotFound(Refusal):
    """No such thing exists for this tenant."""


class Conflict(Refusal):
    """The request does not fit the current state."""


class TooLarge(Refusal):
    """The request is past a stated limit."""


def refuse_stale(what: str, version: int, seen: int | None) -> None:
    """`seen` is the version that an edit is based on, if the caller gave one."""
    if seen not in (None, version):
        raise Conflict(
            f"{what} is now at version {version}, not {seen}: read it again and repeat the edit."
        )
