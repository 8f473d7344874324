"""Checks a value when it is submitted. It never refuses what the worker would take.

A `strict` check is for what a person typed, where an unknown field is a slip and not a newer
producer's addition.
"""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import ValidationError

from fanfold.core.manifest import CREATE, Manifest
from fanfold.core.refusals import Invalid
from fanfold.core.shapes import Outline
from fanfold.core.spelling import refuse_misread_fields
from fanfold.engine.inputs.conformance import review
from fanfold.models.requests import StartRequest

_SCALARS_CHECKED = 10_000  # the worker checks the rest, where no gateway waits
_CAUSES_SHOWN = 5


def check_args(manifest: Manifest, process_type: str, args: object, strict: bool = False) -> None:
    outlines = manifest.input_outlines.get(process_type, ())
    check(outlines, args, f"The input of {process_type!r}", strict)


def check_payload(manifest: Manifest, event_id: str, payload: object, strict: bool = False) -> None:
    """What else is wrong with a trigger makes it a dead letter, which can be replayed."""
    if event_id == CREATE and isinstance(payload, dict):
        try:
            refuse_misread_fields(payload, StartRequest)
        except Invalid as error:
            raise Invalid(f"The payload is not a {CREATE}: {error}.") from None
        with suppress(ValidationError):
            request = StartRequest.model_validate(payload)
            check_args(manifest, request.process_def_name, request.args, strict)
    elif strict and (subscription := manifest.subscriptions.get(event_id)):
        check(subscription.payload_outlines, payload, f"The payload of {event_id!r}", strict)


def check(outlines: Sequence[Outline], value: object, what: str, strict: bool) -> None:
    """`outlines` has one for each worker that takes the value, and any may know a field."""
    try:
        reviews = [review(outline, [value], _SCALARS_CHECKED) for outline in outlines]
    except RecursionError:
        return  # past `max_nesting`, which storing it will say
    causes = []
    for found in reviews:
        for each in found.unknown:
            unknown_to_all = all(each.path in other.unknown_paths for other in reviews)
            is_refused = each.meant or each.record.extra == "forbid" or (strict and unknown_to_all)
            if each.certain and is_refused:
                causes.append(each.message)
            if len(causes) >= _CAUSES_SHOWN:
                break
        causes += [*found.wrong, *found.inexact, *found.ambiguous]
    if causes:
        shown = "; ".join(list(dict.fromkeys(causes))[:_CAUSES_SHOWN])
        raise Invalid(f"{what} does not fit its annotation: {shown.removesuffix('.')}.")
