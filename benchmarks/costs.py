"""The budgets, other shapes of run, the sweeper's share and an idle stack. None is timed."""

from benchmarks.document import judged, table
from tests.costs import budgets
from tests.costs.homes import on_moto
from tests.costs.scenarios import (
    LIMITED,
    QUICK,
    UNEVEN,
    Figures,
    backlog,
    idle_month,
    run_tree,
    simulate,
)

_LEAVES = 1_000
_BATCH_SIZES = (1, 10, 100)


def measure() -> str:
    return "\n\n".join([_budgets(), _shapes(), _sweeper(), _idle()])


def _budgets() -> str:
    rows = [
        ("1 ms, on moto", *_worst([on_moto(_LEAVES, size) for size in _BATCH_SIZES], QUICK), "")
    ]
    for seconds in (QUICK, 0.05, 0.5, 1, 10):
        runs = [simulate([_LEAVES], seconds, stream_batch_size=size) for size in _BATCH_SIZES]
        time = max(run.engine_time_per_million for run in runs)
        name = f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1_000:g} ms"
        rows.append((f"{name}, simulated", *_worst(runs, seconds), f"${time:.2f}"))
    rows.append(
        (
            "Budget",
            f"{budgets.WRITE_UNITS_A_QUICK_LEAF} at 1 ms",
            f"{budgets.PARENT_WRITES_A_LEAF}",
            f"{budgets.HOPS}",
            f"${budgets.DOLLARS_A_MILLION_QUICK:.2f} at 1 ms; ${budgets.DOLLARS_A_MILLION:.2f}",
            "",
        )
    )
    header = (
        f"{_LEAVES:,} leaves of",
        "Write units a leaf",
        "Parent writes a leaf",
        "Stream hops",
        "Charges a million",
        "Engine's Lambda time a million",
    )
    return table(header, rows)


def _worst(runs: list[Figures], seconds: float) -> tuple[str, ...]:
    units = max(run.write_units for run in runs)
    parent = max(run.parent_writes for run in runs)
    hops = max(run.trace.hops for run in runs)
    dollars = max(run.per_million for run in runs)
    quick = seconds == QUICK
    allowed = budgets.DOLLARS_A_MILLION_QUICK if quick else budgets.DOLLARS_A_MILLION
    return (
        judged(f"{units:.2f}", not quick or units <= budgets.WRITE_UNITS_A_QUICK_LEAF),
        judged(f"{parent:.3f}", parent <= budgets.PARENT_WRITES_A_LEAF),
        judged(f"{hops}", hops <= budgets.HOPS),
        judged(f"${dollars:.2f}", dollars <= allowed),
    )


def _shapes() -> str:
    runs = {
        "10,000 leaves of 1 ms": simulate([10_000]),
        "5,000 leaves of 10 s": simulate([5_000], 10),
        "1,000 leaves of 60 s": simulate([_LEAVES], 60),
        "1,000 leaves of 1 ms, with 400-byte inputs": simulate([_LEAVES], input_bytes=400),
        "1,000 leaves of 10 s, with 400-byte inputs": simulate([_LEAVES], 10, input_bytes=400),
        "10 x 10 x 10 leaves of 1 ms": simulate([10] * 3),
        "A binary tree of 256 leaves of 1 ms": simulate([2] * 8),
        "A run of 10 leaves of 1 ms": simulate([10]),
        "A run of one leaf of 1 ms": simulate([1]),
    } | {name: run_tree(tree) for name, tree in (UNEVEN | LIMITED).items()}
    rows = [
        (
            name,
            f"{run.seconds:.0f}",
            f"{run.write_units:.2f}",
            f"${run.per_million:.2f}",
            f"${run.engine_time_per_million:.2f}",
        )
        for name, run in runs.items()
    ]
    header = (
        "Other runs, simulated",
        "Seconds",
        "Write units a leaf",
        "Charges a million leaves",
        "Engine's Lambda time a million",
    )
    return table(header, rows)


def _sweeper() -> str:
    swept, unswept = backlog()
    more = swept.meter.dollars / unswept.meter.dollars - 1
    return (
        f"A simulated backlog that takes {swept.seconds / 3_600:.1f} hours to drain costs "
        f"{judged(f'{more:.0%}', more <= budgets.SWEEPER_SURCHARGE)} more than it would with no "
        f"sweeper (budget {budgets.SWEEPER_SURCHARGE:.0%})."
    )


def _idle() -> str:
    month = idle_month()
    rows = [(name, f"${dollars:.2f}") for name, dollars in month.items() if dollars >= 0.005]
    total = ("Total", f"${sum(month.values()):.2f}")
    return table(("An idle stack with one pool, simulated", "A month"), [*rows, total])
