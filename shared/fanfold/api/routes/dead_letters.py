"""Lists and replays dead letters."""

from fanfold.api.call import Call
from fanfold.api.resource import Resource
from fanfold.engine.outbox import poison_messages
from fanfold.engine.queries import dead_letter_views
from fanfold.engine.queries.pagination import Paging
from fanfold.models.summaries import Right
from fanfold.models.views import DeadLetterView, Listing

resource = Resource("dead-letter")


@resource.route("GET /dead-letter", Right.READ)
def list_dead_letters(call: Call, paging: Paging) -> Listing[DeadLetterView]:
    """Dead letters, newest first."""
    return dead_letter_views.listing(call.engine, call.tenant, paging)


@resource.route("POST /dead-letter/{id}/replay", Right.OPERATE, status=202)
def replay_dead_letter(call: Call, id: str) -> DeadLetterView:
    """Delivers a dead letter again, and removes it from the list."""
    return dead_letter_views.view(poison_messages.replay(call.engine, call.tenant, id))
