"""A scenario: random trees, with successors, triggers, external workers, cancels and redrives."""

import json
from collections import Counter
from contextlib import contextmanager
from functools import cache
from itertools import count

from greenlet import GreenletExit

from fanfold import App, Child, Context, PermanentError, RetryAfter
from fanfold.core.process.machine import Event
from fanfold.core.refusals import Refusal
from fanfold.engine.outbox import poison_messages
from fanfold.engine.queries import dead_letter_views, tree
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.runs import commands, reports
from fanfold.engine.store.values import blob_name
from fanfold.engine.triggers import inbox
from fanfold.models.requests import TriggerRequest, WorkerReport
from fanfold.sdk.outcomes import Interrupted
from tests.virtual_aws.kernel import Violation
from tests.virtual_aws.region import Region
from tests.virtual_aws.runner import Exit

TENANTS = ("red", "blue")
NODES = ("node", "node", "narrow", "strict", "outside")
LEAVES = ("leaf",) * 6 + ("heard", "limited", "approval")
MOODS = ("good",) * 12 + ("flaky", "bad", "bad", "crash", "hang", "wait")
NARROW = 2
FOLLOWERS = {"node": ("after_node", "always"), "heard": ("after_heard", "success")}

world = None  # the one under way, for the workers of the app, which is built once


@cache
def app(limit):
    made = App("trees")
    made.limit("scarce", concurrency=limit)
    policy = {"timeout": 200, "attempts": 3}
    for name, options in {
        "node": {},
        "narrow": {"max_concurrency": NARROW},
        "strict": {"max_failures": 1},
    }.items():
        node = made.process(name, **policy, **options)
        node.splitter(split)
        node.aggregator(aggregate)
    for name, options in {"leaf": {}, "heard": {}, "limited": {"limit": "scarce"}}.items():
        made.process(name, **policy, **options).executor(execute)
    made.process("outside", external=True, leaf=False, timeout=1000, attempts=3)
    made.process("approval", external=True, leaf=True, timeout=100, attempts=3)
    for leader, (name, when) in FOLLOWERS.items():
        made.process(name, after=leader, when=when, receives="input").executor(lambda: None)
    return made, made.manifest()


def split(spec, context: Context):
    world.meet(spec, context)
    for index, child in list(enumerate(spec["kids"]))[context.cursor or 0 :]:
        world.pass_time(child["gap"])
        if index == spec["breaks_at"]:
            world.misbehave(spec, context)
        yield Child(child["type"], child)
        if spec["checkpoints"]:
            context.checkpoint(index + 1)


def execute(spec, context: Context):
    world.meet(spec, context)
    with world.running(spec):
        world.pass_time(spec["seconds"])
        world.misbehave(spec, context)
    return world.output(spec, context.attempt)


def aggregate(outputs, spec, context: Context):
    world.meet(spec, context)
    kids = list(outputs)
    world.pass_time(spec["seconds"])
    if spec["breaks_at"] is None:
        world.misbehave(spec, context)
    return world.output(spec, context.attempt, kids)


class World:
    def __init__(self, seed, faults=None, *, limit=2, **options):
        global world
        world = self
        made, manifest = app(limit)
        self.cloud = Region(made, seed, faults, manifest=manifest, **options)
        self.engine, self.kernel = self.cloud.engine, self.cloud.kernel
        self.rng = self.kernel.rng
        self.cloud.bus.listeners.append(self._on_event)
        self.limit = limit
        self.healed = False  # workers no longer fail of their own accord
        self.accepted = {}  # idempotency key: (tenant, trigger id)
        self.disturbed = False  # by a cancel
        self.peaks = Counter()
        self._running = []
        self._waited = set()
        self._numbers = count()

    # The input: a spec says what its process is and how it behaves.

    def spec(self, tenant, depth=0, parent=None, **fixed):
        rng = self.rng
        is_node = rng.random() < (0.92, 0.3, 0.2, 0.15, 0, 0)[depth]
        spec = {
            "type": rng.choice(NODES if is_node else LEAVES),
            "number": next(self._numbers),
            "parent": parent,
            "tenant": tenant,
            "mood": rng.choice(MOODS),
            "seconds": rng.choice([0, 0, 0, 0.01, 0.1, 0.5, 3, 70]),
            "gap": rng.choice([0, 0, 0, 0.4, 2]),
            "padding": "x" * 9_000 * (rng.random() < 0.02),
            **fixed,
        }
        if spec["type"] in NODES:
            mine = [spec["type"], spec["number"]]
            kids = [
                self.spec(tenant, depth + 1, mine) for _ in range(rng.choice([0, 1, 2, 3, 4, 6]))
            ]
            if rng.random() < 0.3:  # enough siblings at once to run as ranges
                alike = {"type": "leaf", "gap": 0, "seconds": rng.choice([0, 0.02, 0.15])}
                kids[:2] = [self.spec(tenant, 4, mine, **alike) for _ in range(rng.randint(4, 14))]
            if depth == 0 and rng.random() < 0.04:
                quick = {"type": "leaf", "mood": "good", "seconds": 0.001, "gap": 0, "padding": ""}
                kids[1:1] = [
                    self.spec(tenant, 4, mine, **quick) for _ in range(rng.randint(90, 210))
                ]
            breaks_at = rng.randrange(len(kids)) if kids and rng.random() < 0.6 else None
            spec |= {"kids": kids, "breaks_at": breaks_at, "checkpoints": rng.random() < 0.5}
        return spec

    def output(self, spec, attempt, kids=None):
        return {
            "number": spec["number"],
            "attempt": attempt,
            "nonce": next(self._numbers),
            "kids": kids,
        }

    # The workers.

    def meet(self, spec, context):
        if context.tenant != spec["tenant"]:
            self.violate(f"A worker for {context.tenant} got the input of {spec['tenant']}.")

    def violate(self, message):
        def throw():
            raise Violation(message)

        self.kernel.later(0, throw)  # from outside the worker, which would only fail

    def pass_time(self, seconds):
        try:
            if seconds:
                self.kernel.sleep(seconds)
        except GreenletExit:
            raise Interrupted from None

    def misbehave(self, spec, context):
        mood = "good" if self.healed else spec["mood"]
        if mood == "bad":
            raise PermanentError("bad")
        if mood == "wait" and spec["number"] not in self._waited:
            self._waited.add(spec["number"])
            raise RetryAfter(self.rng.choice([1, 30, 2_000]))
        if context.attempt <= spec["number"] % 3 + 1:
            if mood == "flaky":
                raise OSError("flaky")
            if mood == "crash":
                raise Exit
            if mood == "hang":
                self.pass_time(1_000)

    @contextmanager
    def running(self, spec):
        """Counts the leaves that run at once, but for those whose host lost its leases."""
        entry = (spec, self.kernel.host)
        self._running.append(entry)
        live = [each for each, host in self._running if not host.stalled and not host.dead]
        if spec["type"] == "limited":
            together = sum(each["type"] == "limited" for each in live)
            self.peaks["limited"] = max(self.peaks["limited"], together)
        if spec["parent"] and spec["parent"][0] == "narrow" and not self.disturbed:
            together = sum(each["parent"] == spec["parent"] for each in live)
            self.peaks["narrow"] = max(self.peaks["narrow"], together)
        try:
            yield
        finally:
            self._running = [each for each in self._running if each is not entry]

    def _on_event(self, event, request):
        """Plays the external workers."""
        if event != "WorkRequested":
            return
        tenant, process_id = request["tenantId"], request["processId"]
        spec = request["input"] or self._large_input(tenant, process_id)
        mood = "good" if self.healed else spec["mood"]
        if mood in ("crash", "hang") and request["attempt"] == 1:
            if mood == "crash":
                return
            wait = 1_100  # and so reports when its attempt is over
        else:
            wait = spec["seconds"]
        if request["worker"] == "splitter":
            kids = [{"processType": kid["type"], "args": kid} for kid in spec["kids"]]
            steps = [(Event.SPLIT_PART, {"subProcesses": [kid]}) for kid in kids[:2]]
            steps.append((Event.SPLIT_DONE, {"subProcesses": kids[2:]}))
        elif mood == "bad":
            failed = Event.FAILED if request["worker"] == "executor" else Event.AGGREGATION_FAILED
            steps = [(failed, {"errors": ["bad"]})]
        else:
            done = Event.DONE if request["worker"] == "executor" else Event.AGGREGATED
            steps = [(done, {"output": self.output(spec, request["attempt"])})]
        self._report(tenant, process_id, request["token"], list(enumerate(steps)), wait)

    def _large_input(self, tenant, process_id):
        name = blob_name(self.cloud.process(tenant, process_id).input)
        return json.loads(self.cloud.bucket.objects[name])

    def _report(self, tenant, process_id, token, steps, after):
        (number, (event, body)), *rest = steps
        told = WorkerReport.model_validate({**body, "token": token})
        # A split's keys are the same on each attempt, so a second attempt repeats no child.
        key = str(number) if "subProcesses" in body else token

        def then(answer):
            if rest and not isinstance(answer, Refusal):
                self._report(tenant, process_id, token, rest, 0.1)

        def request():
            return reports.report(self.engine, tenant, process_id, event, told, idempotency_key=key)

        self.cloud.call(tenant, request, after=after, then=then)

    # The callers and operators.

    def submit(self, tenant, spec, after=0.0):
        """Starts a run by a trigger that is sent several times at once."""
        key = f"key-{spec['number']}"
        payload = {"processDefName": spec["type"], "args": spec}
        request = TriggerRequest(event_id="ProcessCreate", payload=payload, idempotency_key=key)

        def accepted(trigger_id):
            if self.accepted.setdefault(key, (tenant, trigger_id)) != (tenant, trigger_id):
                raise Violation(f"The key {key} gave two triggers.")

        for _ in range(self.rng.choice([1, 1, 3])):
            self.cloud.call(
                tenant,
                lambda: inbox.submit(self.engine, tenant, request),
                after=after,
                then=accepted,
            )

    def meddle(self, tenant, after):
        """At that moment, redrives what has failed, or else cancels something."""

        def request():
            listed = tree.runs(self.engine, tenant).items
            own = [run for run in listed if run.predecessor_id is None]
            if not own:
                return
            target = self.rng.choice(own)
            if target.state.ended:
                commands.redrive(self.engine, tenant, target.id)
                return
            while self.rng.random() < 0.3 and (
                kids := tree.children(self.engine, tenant, target.id).items
            ):
                target = self.rng.choice(kids)
            self.disturbed = True
            commands.cancel(self.engine, tenant, target.id)
            for wait in (2, 7, 30):
                self.cloud.call(
                    tenant,
                    lambda: commands.redrive(self.engine, tenant, target.run_id),
                    after=wait,
                    tries=1,
                )

        self.cloud.call(tenant, request, after=after, tries=1)

    def heal(self):
        """With no faults and no failing workers, replays each letter and redrives each run."""
        self.cloud.calm()
        self.healed = True
        for tenant in TENANTS:
            for letter in dead_letter_views.listing(self.engine, tenant, Paging(1_000)).items:
                poison_messages.replay(self.engine, tenant, letter.id)
            for run in tree.runs(self.engine, tenant, Paging(1_000)).items:
                if run.state == "PROCESSED_WITH_ERRORS":
                    commands.redrive(self.engine, tenant, run.id)
        self.cloud.settle()
