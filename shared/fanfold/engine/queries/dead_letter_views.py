"""Dead letters, as the API shows them."""

from fanfold.engine.engine import Engine
from fanfold.engine.queries.pagination import FIRST, Paging, newest
from fanfold.engine.store.dead_letters import LETTER, Letter
from fanfold.engine.store.ports import Index
from fanfold.models.views import DeadLetterView, Listing, moment


def listing(engine: Engine, tenant: str, paging: Paging = FIRST) -> Listing[DeadLetterView]:
    found, following = newest(engine, LETTER, Index.LIST, tenant, "letter", paging)
    return Listing[DeadLetterView](items=[view(letter) for letter in found], next=following)


def view(letter: Letter) -> DeadLetterView:
    return DeadLetterView(
        id=letter.id,
        tenant=letter.tenant,
        action=letter.action,
        subject=letter.subject,
        run_id=letter.run_id,
        reason=letter.failure.message,
        stack_trace=letter.failure.stack_trace,
        body=letter.body,
        created_at=moment(letter.created_at),
    )
