"""Refuses a subscriber that would never be called."""

from collections.abc import Mapping

from fanfold.core.definitions import Definition
from fanfold.core.manifest import COMPLETED, WORK_REQUESTED
from fanfold.core.options import misspelt_type
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import near_miss

_ABOUT_A_PROCESS = (COMPLETED, WORK_REQUESTED)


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
