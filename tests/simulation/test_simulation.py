from dataclasses import replace

import pytest

from fanfold.adapters.aws.items import row_of
from fanfold.adapters.aws.rows import DynamoRows
from fanfold.core import attempts
from fanfold.core.limit import LimitState
from fanfold.core.process import family, rules
from fanfold.core.process.results import PageCounted
from fanfold.core.tally.results import ChildEnded
from fanfold.engine.outbox import sweeper
from fanfold.engine.runs import completions, limits
from fanfold.engine.store import kinds
from fanfold.engine.store.ports import Key
from fanfold.engine.supervisor.earlier_children import EarlierChildren
from fanfold_functions import sweeper as sweeper_lambda
from tests.simulation.checks import Checker, simulate
from tests.simulation.trees import TENANTS, World
from tests.virtual_aws.faults import Faults
from tests.virtual_aws.kernel import Violation

SEEDS = 300


@pytest.mark.parametrize("first", range(0, SEEDS, 50))
def test_no_seed_breaks_a_promise(first):
    for seed in range(first, first + 50):
        try:
            simulate(seed)
        except Violation as violation:
            pytest.fail(f"{violation}\nReplay it with: python -m tests.simulation {seed}")


def test_a_seed_replays_exactly():
    first, second = (simulate(7).cloud for _ in range(2))
    assert (first.kernel.time, first.bill) == (second.kernel.time, second.bill)
    assert first.table.partitions == second.table.partitions


def no_fencing(patch):
    patch.setattr(attempts.Work, "held_by", lambda work, token: bool(token and work.token))
    patch.setattr(attempts, "_claim", claim_despite_own_token(attempts._claim))


def claim_despite_own_token(claim):
    def decide(result, work, *more):
        if isinstance(result, attempts.Claim) and work.token not in ("", result.token):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(attempts.Work, "held_by", lambda *_: False)
                return claim(result, work, *more)
        return claim(result, work, *more)

    return decide


def no_epoch_check(patch):
    def blind(ingest):
        def decide(result, state):
            if state and isinstance(result, ChildEnded | PageCounted):
                result = replace(result, epoch=state.epoch)
            return ingest(result, state)

        return decide

    for kind in (kinds.TALLY, kinds.PROCESS):
        patch.setitem(
            vars(kind), "manager", replace(kind.manager, ingest=blind(kind.manager.ingest))
        )
    patch.setattr(sweeper, "is_redriven", lambda process, epoch: False)


def no_sweeper(patch):
    patch.setattr(sweeper_lambda, "sweep", lambda engine, seconds: None)


def pages_count_again(patch):
    def counted(result, process):
        return [result] if result.epoch == process.epoch and not process.state.ended else []

    def reopen_and_count(self, count, original=family.Family.counted):
        return original(replace(self, open={count.page: family.Loan(1, 1), **self.open}), count)

    def move(process, event, now, original=rules._move):
        return original(process, event, now) if event in rules.TABLE[process.state] else process

    patch.setattr(rules, "_counted", counted)
    patch.setattr(rules, "_move", move)
    patch.setattr(family.Family, "counted", reopen_and_count)


def splitters_start_afresh(patch):
    patch.setattr(EarlierChildren, "next", lambda self: None)


def successor_ids_are_drawn(patch):
    drawn = iter(range(10**9))
    patch.setattr(completions, "successor_id", lambda *_: f"run_{next(drawn):020x}")


def queries_stop_at_their_first_page(patch):
    def first_page(rows, limit, **request):
        return rows._clients.dynamodb.query(TableName=rows._table, Limit=limit, **request)["Items"]

    patch.setattr(DynamoRows, "_items", first_page)


@pytest.mark.parametrize(
    "sabotage",
    [
        no_fencing,
        no_epoch_check,
        no_sweeper,
        pages_count_again,
        splitters_start_afresh,
        successor_ids_are_drawn,
        queries_stop_at_their_first_page,
    ],
)
def test_a_deliberate_break_is_caught_by_a_seed_that_otherwise_passes(sabotage, monkeypatch):
    def hunt():
        for seed in range(SEEDS):
            simulate(seed)

    sabotage(monkeypatch)
    with pytest.raises(Violation):
        hunt()


def test_a_step_that_reads_a_row_of_another_tenant_is_caught(monkeypatch):
    def pry(engine, *_):
        engine.ports.rows.get(Key("green#run", "run"))

    monkeypatch.setattr(completions, "announce", pry)
    with pytest.raises(Violation, match="touched green"):
        simulate(0)


def test_a_limit_that_admits_everyone_is_caught(monkeypatch):
    monkeypatch.setattr(
        LimitState, "at", lambda limit, now: replace(limit, holders={}, expected=())
    )
    with pytest.raises(Violation, match="named limit"):
        test_a_named_limit_of_20_holds_across_50_runs_and_leaks_no_slot(0)


@pytest.mark.parametrize("seed", range(2))
def test_a_named_limit_of_20_holds_across_50_runs_and_leaks_no_slot(seed):
    faults = Faults(0.02, 0.1, 0.05, 0.03, 0.005, 0.001, 0.001, 0.03, 0.3, 0.5)
    world = World(seed, faults, limit=20, workers=200)
    with world.cloud:
        checker = Checker(world)
        for number in range(50):
            tenant = TENANTS[number % 2]
            kids = [world.spec(tenant, 4, type="limited", seconds=30) for _ in range(4)]
            root = world.spec(tenant, 4, type="node", mood="good")
            world.submit(tenant, {**root, "kids": kids, "breaks_at": None})
        checker.settle_and_heal()

        [(item, _)] = world.cloud.table.partitions["_system#limit#scarce"].values()
        limit = limits.LIMIT.decode(row_of(item)).state.at(world.kernel.time + 120)
        assert (world.peaks["limited"], limit.room(world.kernel.time), limit.queued) == (
            20,
            20,
            False,
        )
