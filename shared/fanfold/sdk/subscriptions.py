"""An app's subscribers, and the refusal of one that would never hear anything."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fanfold.core.definitions import Definition
from fanfold.core.manifest import COMPLETED, WORK_REQUESTED, Subscription
from fanfold.core.options import misspelt_type
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import near_miss
from fanfold.sdk.binding import Binding

if TYPE_CHECKING:
    from fanfold.sdk.managers.manager import Manager

_ABOUT_A_PROCESS = (COMPLETED, WORK_REQUESTED)


@dataclass(frozen=True, slots=True)
class Subscriber:
    binding: Binding
    pool: str
    process_type: str | None
    manager: "Manager[Any, Any] | None" = None  # takes what the function returns as a result


def subscription_of(subscribers: list[Subscriber]) -> Subscription:
    types = [each.process_type for each in subscribers]
    receivers = [each.binding.input for each in subscribers]
    return Subscription(
        pool=subscribers[0].pool,
        process_types=None if None in types else tuple(filter(None, types)),
        payload_schema=subscribers[0].binding.input_schema(),
        payload_outlines=tuple(each.outline for each in receivers if each),
    )


def refuse_unheard(
    subscriber: str, event: str, process_type: str | None, definitions: Mapping[str, Definition]
) -> None:
    where = f"The {subscriber} listens to"
    if meant := near_miss(event, _ABOUT_A_PROCESS):
        raise Invalid(f"{where} {event!r}, which Fanfold does not send: write {meant!r}.")
    if process_type is None:
        return
    if event not in _ABOUT_A_PROCESS:
        raise Invalid(
            f"{where} {event!r}, which is about no process: remove process=, "
            f"or listen to {COMPLETED!r} or {WORK_REQUESTED!r}."
        )
    if meant := near_miss(process_type, definitions):
        raise Invalid(f"{where} the process type {misspelt_type(process_type, meant)}.")
    definition = definitions.get(process_type)
    if event == WORK_REQUESTED and definition and not definition.external:
        raise Invalid(
            f"{where} {event!r} for {process_type!r}, which is not external: "
            f"make it external, or listen to {COMPLETED!r}."
        )
