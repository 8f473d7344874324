"""A million quick leaves on a new table, with small runs started behind them. Simulated."""

from benchmarks.document import judged, table
from tests.costs import budgets
from tests.costs.scenarios import MILLION, overtake
from tests.virtual_aws import figures

_SMALL_RUNS_AT = (10, 60, 120)  # seconds into the large one


def measure() -> str:
    run, waits = overtake(MILLION, _SMALL_RUNS_AT)
    limited = [
        ("Seconds, split and aggregation included", run.seconds, budgets.SECONDS_A_MILLION_QUICK),
        (
            "Most write units asked of one key in a second",
            run.hottest_write,
            figures.PARTITION_WRITE_UNITS,
        ),
        (
            "Most read units asked of one key in a second",
            run.hottest_read,
            figures.PARTITION_READ_UNITS,
        ),
        ("Seconds for the slowest 10-leaf run behind it", max(waits), budgets.SECONDS_TO_OVERTAKE),
        ("Write units a leaf", run.write_units, budgets.WRITE_UNITS_A_QUICK_LEAF),
        ("Writes to the parent a leaf", run.parent_writes, budgets.PARENT_WRITES_A_LEAF),
        ("Charges, in dollars", run.per_million, budgets.DOLLARS_A_MILLION_QUICK),
    ]
    rows = [
        (name, judged(_short(figure), figure <= limit), f"{limit:,}")
        for name, figure, limit in limited
    ]
    rows += [
        ("The engine's Lambda time, in dollars", _short(run.engine_time_per_million), ""),
        ("Requests throttled, and retried", f"{run.throttled:,}", ""),
        ("Most workers at once", f"{run.workers:,}", ""),
    ]
    return table(("1,000,000 leaves of 1 ms", "Simulated", "Limit"), rows)


def _short(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.2g}"
