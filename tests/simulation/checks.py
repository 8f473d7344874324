"""The promises, checked against what the API shows and against each write as it lands."""

import sys
from collections import Counter

from fanfold.core.process.state import Process
from fanfold.engine.queries import tree, trigger_views
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS, TALLY
from tests.simulation.trees import FOLLOWERS, NARROW, TENANTS, World
from tests.virtual_aws.kernel import Violation

# What the workers, the operators and the faults can cause. Any other error is the engine's.
EXPECTED = {"permanent", "exception", "reported", "crash", "timeout", "lost", "cancelled"}
EXPECTED |= {"max_failures", "dead_letter"}
_COLD = 4.0  # seconds before a new deployment has begun its first run


def require(condition, *about):
    if not condition:
        raise Violation(" ".join(map(str, about))[:2_000])


def _is_excused(message):
    """An attempt that the engine's own error ended may have met only a fault."""
    is_raised = "Error" in message or "could not be read or saved" in message
    return not is_raised or "throttled" in message or "TimeoutError" in message


def simulate(seed):
    """Raises `Violation` if this seed breaks a promise."""
    world = World(seed, workers=(2, 5, 50)[seed % 3])
    with world.cloud:
        checker, rng = Checker(world), world.rng
        for _ in range(rng.choice([1, 1, 2])):
            tenant = rng.choice(TENANTS)
            world.submit(tenant, world.spec(tenant), after=rng.random())
            for _ in range(rng.choice([0, 1, 2, 4])):
                world.meddle(tenant, _COLD + rng.expovariate(1 / rng.choice([2, 10, 100, 1_000])))
        checker.settle_and_heal()
    return world


def main(bill_of):
    """Runs the seed, or the range of them, that the command line gives."""
    seeds, bills = range(int(sys.argv[1]), int(sys.argv[-1]) + 1), []
    for seed in seeds:
        try:
            bills.append(bill_of(seed))
        except Violation as violation:
            if len(seeds) == 1:
                raise
            print(f"seed {seed}: {str(violation)[:600]}", flush=True)
    print(f"{len(bills)} passed, for ${sum(bills):.4f}, and {len(seeds) - len(bills)} failed")
    sys.exit(len(bills) < len(seeds))


class Checker:
    def __init__(self, world):
        self._world = world
        self._engine = world.engine
        self._completions = Counter()  # (tenant, predecessor id, successor type)
        self._letters = 0
        self._abandoned = False
        world.cloud.table.watchers.append(self._on_write)

    def settle_and_heal(self):
        self._world.cloud.settle()
        self._check(healed=False)
        self._world.heal()
        if self._abandoned:
            self._world.heal()  # a page that was given up may have been cancelled only since
        self._check(healed=True)

    def _on_write(self, old_row, row):
        self._letters += row.kind == "letter"
        if row.kind != PROCESS.name:
            return
        new: Process = PROCESS.decode(row).state
        old = PROCESS.decode(old_row).state if old_row else None
        for setback in new.work.setbacks[-1:]:
            is_the_workers = "flaky" in setback.message
            require(is_the_workers or _is_excused(setback.message), "The engine raised", setback)
        if old and old.state.ended and old.epoch == new.epoch:
            require(
                (old.state, old.output) == (new.state, new.output), "An ending changed:", new.id
            )
        elif old and old.state == "PROCESSED":
            raise Violation(f"A good result was redriven: {new.id}")
        elif new.state.ended and new.type in FOLLOWERS and not new.cancelled:
            follower, when = FOLLOWERS[new.type]
            if when == "always" or new.state == "PROCESSED":
                self._completions[new.scope.tenant, new.id, follower] += 1
        for page in old.family.open.keys() - new.family.open.keys() if old else ():
            tally = self._world.cloud.table.peek(
                keys.tally(keys.partition_of(new.scope.tenant, new.id, page))
            )
            if tally is None or TALLY.decode(tally).state.need:
                require(self._letters and new.stopped, "A page was counted before its end:", new.id)
                self._abandoned = True  # after a dead letter; its counts are no longer exact
        if new.stopped and not new.leaf:
            self._world.disturbed = True  # its children get a few seconds' grace

    def _check(self, healed):
        world, successors, by_trigger = self._world, Counter(), Counter()
        for tenant in TENANTS:
            for run in self._all(tree.runs, tenant):
                require(run.tenant == tenant, "A run is listed for another tenant:", run.id)
                require(run.state.ended, "A run hangs:", run)
                if run.predecessor_id:
                    successors[tenant, run.predecessor_id, run.process_type] += 1
                    continue
                by_trigger[tenant, run.trigger_id] += 1
                require(not healed or run.state == "PROCESSED", "A redrive did not heal", run)
                errors = self._check_tree(tenant, run, run.redrives)
                listed = Counter(e.process_id for e in self._all(tree.errors, tenant, run.id))
                require(
                    self._abandoned or listed == Counter(errors), "Errors differ:", listed, errors
                )
        require(successors == self._completions, "Successors:", successors, self._completions)
        require(set(by_trigger.values()) <= {1}, "A trigger started two runs.")
        for tenant, trigger_id in world.accepted.values():
            dead = trigger_views.get(self._engine, tenant, trigger_id).status == "DEAD"
            require(by_trigger[tenant, trigger_id] or (dead and not healed), "A trigger is lost.")
        require(world.peaks["limited"] <= world.limit, "The named limit was passed.")
        require(world.peaks["narrow"] <= NARROW, "max_concurrency was passed.")

    def _check_tree(self, tenant, process, epoch):
        """Returns the ids of the processes at or below it that themselves failed."""
        if process.input_url or process.output_url:
            process = tree.whole_process(self._engine, tenant, process.id)
        spec, output = process.input, process.output
        own = [error for error in process.errors if error.process_id == process.id]
        require(
            process.state.ended or self._abandoned, "An ended parent has a live child:", process
        )
        require(all(error.code in EXPECTED for error in own), "Unexpected:", own)
        for error in own:
            require(error.code != "lost" or _is_excused(error.message), "The engine raised", error)
        if own and not self._abandoned:
            require(process.redrives == epoch, "A failure from before a redrive counted:", process)
        if output is not None:
            require(output["number"] == spec["number"], "An output is another's:", process)
            require(output["attempt"] == process.attempt, "A stale attempt counted:", process)
        require(process.state != "PROCESSED" or output is not None, "No output:", process)
        errors = [process.id] * len(own)
        children = [] if process.leaf else self._all(tree.children, tenant, process.id)
        for child in children:
            # What a stop kept from reopening still shows its last ending, and counts for nothing.
            stale = child.redrives < epoch and child.state != "PROCESSED"
            if not (stale and (process.cancelled or own)):
                errors += self._check_tree(tenant, child, epoch)
        if not process.leaf:
            self._check_family(process, children)
        require(process.num_errors == len(errors) or self._abandoned, "numErrors:", errors, process)
        return errors

    def _check_family(self, parent, children):
        wanted = [kid["number"] for kid in parent.input["kids"]]
        made = [child.input["number"] if child.input else None for child in children]
        wanted = wanted if parent.split_completed else wanted[: len(made)]
        require(len(made) == len(wanted) == parent.num_sub_processes, "Children:", made, wanted)
        require(all(m in (w, None) for m, w in zip(made, wanted, strict=True)), "Order:", made)
        good = [child for child in children if child.state == "PROCESSED"]
        require(parent.state != "PROCESSED" or good == children, "A failure was lost:", parent)
        if parent.output is not None and not parent.external:
            outputs = [child.output for child in good]
            require(parent.output["kids"] == outputs, "The aggregate is wrong:", parent, outputs)

    def _all(self, query, *arguments):
        items, cursor = [], None
        while True:
            page = query(self._engine, *arguments, Paging(1_000, cursor))
            items += page.items
            if (cursor := page.next) is None:
                return items
