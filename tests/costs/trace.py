"""What the budgets count besides money: writes to each kind of row, and hops through the stream."""

import json
from collections import Counter
from contextlib import contextmanager
from contextvars import ContextVar

from fanfold.adapters.aws.items import OUTBOX, key_of
from fanfold.core.queues import Transition
from fanfold.engine.store.messages import Message

_hops = ContextVar("hops", default=0)


class Trace:
    def __init__(self):
        self.writes = Counter()  # by kind of row, with "run" for a root; failed ones too
        self.conflicts = Counter()
        self.hops = 0  # the longest chain of actions that leads to a run's end
        self._depths = {}

    @contextmanager
    def handling(self, event):
        """A batch is as far along as its furthest message."""
        records = event.get("Records", ())
        messages = [Message.decode(each["body"]) for each in records if "body" in each]
        depths = (self._depths.get((each.key, each.action), 0) for each in messages)
        token = _hops.set(max(depths, default=0))
        try:
            yield
        finally:
            _hops.reset(token)

    def saw(self, _service, operation, request, answer):
        if operation != "PutItem":
            return
        item, key = request["Item"], key_of(request["Item"])
        kind = "run" if key.sort == "run" else item["kind"]["S"]
        self.writes[kind] += 1
        if "Error" in answer:
            self.conflicts[kind] += 1
        elif OUTBOX in item:
            for queue, action, _ in json.loads(item[OUTBOX]["S"])[2]:
                if queue != Transition.COMPLETIONS:  # which follows the end
                    self._depths[key, action] = _hops.get() + 1
                    self.hops = max(self.hops, _hops.get() + 1)
