"""Runs a manager's pure functions on what the engine has stored, and proposes what to save."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from datetime import datetime
from typing import Any

from fanfold.core.deciders import View, reactions
from fanfold.core.equality import same
from fanfold.core.instance import Datum, Fold, Proposal, Wish
from fanfold.core.manager import ProcessManager
from fanfold.core.refusals import Invalid
from fanfold.engine.supervisor.protocol import Channel, Question, Standing
from fanfold.sdk.binding import Binding
from fanfold.sdk.errors import seconds_of
from fanfold.sdk.managers.actions import Delay, Run
from fanfold.sdk.managers.stored_types import Family, checked_name, datum_of, is_record
from fanfold.sdk.process_type import name_of
from fanfold.sdk.values.encoder import BadInput, MissingWorker, Unconvertible
from fanfold.sdk.values.receiver import Receiver
from fanfold.sdk.writer import Inputs


class Folder:
    """Keeps one fold of the events: the state, or a view."""

    def __init__(self, what: str, view: View[Any, Any]) -> None:
        self.view = view
        annotation = _annotation(view.evolve, 0)
        # With no annotation, the initial state is all that there is to go by.
        more = [type(view.initial_state)] if annotation is Any else []
        self.family = Family(what, "the annotation of evolve's first parameter", annotation, *more)

    def resume(self, datum: Datum | None, can_fold_again: bool) -> tuple[Any, bool]:
        """The value to go on from, and whether it has yet to see the past events.

        A snapshot of another version, or one that no longer fits, is dropped and not upgraded.
        """
        if datum is not None and not can_fold_again:
            return self.family.read(datum), False
        form = datum and self.family.forms.get(datum.type)
        if datum and form and form.version == datum.version:
            with suppress(Unconvertible):
                return form.read(datum), False
        # A copy, so that an `evolve` which changes it in place reaches no other instance.
        return deepcopy(self.view.initial_state), can_fold_again


class Rulebook:
    def __init__(
        self,
        rules: ProcessManager[Any, Any, Any, Any],
        instance: Callable[[Any], str | int],
        views: Mapping[str, View[Any, Any]],
        actions: Family,
        awaited: frozenset[str],
        inputs: Inputs,
    ) -> None:
        """`awaited` holds the process types whose completions come back as results."""
        self.actions = actions
        self.results = Family(
            "result",
            "the annotation of the first parameter of ingest or decide",
            _annotation(rules.ingest, 0),
        )
        self.events = Family(
            "event",
            "the annotation of evolve's second parameter",
            _annotation(rules.evolve, 1),
        )
        self.state = Folder("state", View(rules.evolve, rules.initial_state))
        self._views = {name: Folder(f"view {name!r}", view) for name, view in views.items()}
        self._rules = rules
        self._instance = instance
        self._awaited = awaited
        self._inputs = inputs

    def decide(self, verb: str, payload: str, channel: Channel) -> None:
        """A result is `handle`d. Any other verb names an instance, and only takes stock of it."""
        result = datum_of(payload) if verb == "handle" else None
        asked = self._instance_of(self.results.read(result)) if result else json.loads(payload)
        # The engine answers again for as long as other decisions overtake this one.
        while standing := channel.ask(Question("instance", asked)):
            channel.tell(self._propose(standing, result, channel))

    def _propose(self, standing: Standing, result: Datum | None, channel: Channel) -> Proposal:
        folders = [self.state, *self._views.values()]
        values = self._resume(folders, standing, channel)
        # A copy, so that only events can change the state, whichever way it is stored.
        before = deepcopy(values[0])
        events = list(self._rules.ingest(self.results.read(result), before)) if result else []
        written = tuple(map(self.events.write, events))
        # Each fold gets its own copy of an event, just as it would from the log.
        for datum in written:
            for place, folder in enumerate(folders):
                values[place] = folder.view.evolve(values[place], self.events.read(datum))
        state, *views = (f.family.write(value) for f, value in zip(folders, values, strict=True))
        wishes = (
            *self._pending(values[0], standing.wishes),
            *(replace(self._wish(each), once=True) for each in reactions(self._rules, events)),
        )
        fold = Fold(state, dict(zip(self._views, views, strict=True)))
        return Proposal(fold, wishes, written, result.type if result else None)

    def _instance_of(self, result: object) -> str:
        found = self._instance(result)
        try:
            return checked_name(str(found) if type(found) is int else found, "An instance's id")
        except Invalid as error:
            raise BadInput(str(error)) from None

    def _resume(self, folders: list[Folder], standing: Standing, channel: Channel) -> list[Any]:
        fold, sourced = standing.fold, standing.history is not None
        data = [fold.state, *map(fold.views.get, self._views)] if fold else [None] * len(folders)
        resumed = [f.resume(datum, sourced) for f, datum in zip(folders, data, strict=True)]
        values = [value for value, _ in resumed]
        if behind := [place for place, (_, is_behind) in enumerate(resumed) if is_behind]:
            for datum in _history(standing.history or 0, channel):
                for place in behind:
                    values[place] = folders[place].view.evolve(
                        values[place], self.events.read(datum)
                    )
        return values

    def _pending(self, state: object, known: tuple[Wish, ...]) -> dict[Wish, None]:
        """Each action once, and in the words in which it was stored if it is pending already.

        Those can differ from today's: a set has no order, and a class may have gained a field.
        """
        wishes: dict[Wish, None] = {}
        for action in self._rules.pending(state):
            wish = self._wish(action)
            if wish not in known:
                wish = next((old for old in known if self._means(old, wish, action)), wish)
            wishes[wish] = None
        return wishes

    def _means(self, old: Wish, new: Wish, action: object) -> bool:
        if old.datum.type != new.datum.type or replace(old, datum=new.datum) != new:
            return False
        with suppress(Unconvertible):
            if isinstance(action, Run):
                read = Receiver(type(action.args), "run", checked=True).decode
                return same(read(old.datum.text), read(new.datum.text))
            family = self.actions if new.kind == "handler" else self.results
            return same(family.read(old.datum), family.read(new.datum))
        return False

    def _wish(self, action: object) -> Wish:
        if isinstance(action, Delay):
            result = self.results.write(action.result)
            if isinstance(action.when, datetime):
                return Wish("delay", result, until=max(0.0, action.when.timestamp()))
            return Wish("delay", result, after=max(0.0, seconds_of(action.when)))
        if isinstance(action, Run):
            process = name_of(action.process)
            if process not in self._awaited:
                raise MissingWorker(
                    f"Nothing would bring the end of a {process!r} run back to the manager: "
                    f'decorate a function with its .completion("{process}").'
                )
            args = self._inputs.write(process, action.args, "The args of a Run")
            return Wish("run", Datum(process, 1, args))
        if self.actions.form_of(action):
            return Wish("handler", self.actions.write(action))
        if is_record(type(action)) and self.results.form_of(action):
            return Wish("delay", self.results.write(action))  # a command for the manager itself
        raise MissingWorker(
            f"The action {action!r:.200} has no handler: "
            "decorate a function with the manager's .action, and annotate its parameter."
        )


def _annotation(function: Callable[..., Any], place: int) -> Any:
    try:
        return Binding(function, "function").annotation(place)
    except ValueError:  # some built-in functions, such as `max`, have no signature
        return Any


def _history(count: int, channel: Channel) -> Iterator[Datum]:
    seen = 0
    while seen < count:
        page: list[Datum] = channel.ask(Question("events", seen))
        seen += len(page)
        yield from page
