"""The definitions that a run keeps from start to end."""

from functools import cached_property

from fanfold.core.attempts import Policy
from fanfold.core.definitions import Definition, Model
from fanfold.core.ids import Position, digest
from fanfold.core.pages import Page
from fanfold.core.process.machine import State
from fanfold.core.process.state import Process, Terms


class Snapshot(Model):
    """Immutable and named by its hash, so it can be cached for ever."""

    definitions: dict[str, Definition]
    aggregated: tuple[str, ...] = ()  # the types that have an aggregator
    subscribed: tuple[str, ...] = ()  # the types whose completions Python subscribers want

    @cached_property
    def hash(self) -> str:
        return digest(self.model_dump())

    def named(self, stored_hash: str) -> "Snapshot":
        """Keeps the name that it was stored under, which a later release might hash otherwise."""
        vars(self)["hash"] = stored_hash
        return self

    @cached_property
    def terms(self) -> dict[str, Terms]:
        followed = {each.predecessor_process_type for each in self.definitions.values()}
        return {
            name: Terms(
                snapshot=self.hash,
                pool=each.pool,
                external=each.external,
                policy=Policy(each.allowed_attempts, each.backoff, each.allowed_seconds),
                max_concurrency=each.max_concurrency,
                max_failures=each.max_failures,
                limit=each.limit,
                aggregates=each.external or name in self.aggregated,
                heard=name in followed or name in self.subscribed,
            )
            for name, each in self.definitions.items()
        }

    def terms_of(self, process_type: str) -> Terms:
        """A type that was removed before a redrive takes the defaults; its worker is missing."""
        return self.terms.get(process_type) or Terms(snapshot=self.hash, aggregates=True)

    def is_leaf(self, process_type: str, override: bool | None = None) -> bool:
        if override is not None:
            return override
        return process_type not in self.definitions or self.definitions[process_type].leaf

    def successors(self, process_type: str, successful: bool) -> dict[str, Definition]:
        return {
            name: each
            for name, each in self.definitions.items()
            if each.predecessor_process_type == process_type
            and each.predecessor_when in ("ALWAYS", "SUCCESS" if successful else "FAILURE")
        }

    def child(self, page: Page, place: int, epoch: int) -> Process:
        """A child as it is before anything has happened to it."""
        entry = page.entries[place]
        leaf = self.is_leaf(entry.type, entry.leaf)
        return Process(
            id=Position(digest(page.parent_id), page.number, place).id,
            type=entry.type,
            leaf=leaf,
            state=State.EXECUTING if leaf else State.SPLIT_PENDING,
            scope=page.scope,
            terms=self.terms_of(entry.type),
            input=entry.input,
            created_at=page.created_at,
            epoch=epoch,
            depth=page.depth,
            parent_id=page.parent_id,
            parent_alias=page.parent_alias,
            key=entry.key,
            alias=entry.alias,
        )
