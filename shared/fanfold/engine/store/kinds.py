"""The kinds of row that make up a run."""

from fanfold.core.ids import digest
from fanfold.core.pages import Page, Results
from fanfold.core.process import rules
from fanfold.core.process.state import Process
from fanfold.core.snapshot import Snapshot
from fanfold.core.tally import rules as tally_rules
from fanfold.core.tally.state import Tally
from fanfold.engine.store.indexes import entry
from fanfold.engine.store.ports import Index, Key
from fanfold.engine.store.shell import Kind, Labels


def runs_by(name: str | None = None) -> str:
    """The group in an index of all runs, or of those with one trigger or predecessor."""
    return "run" if name is None else f"run#{digest(name)}"


def _process_labels(process: Process) -> Labels:
    scope = process.scope
    indexes: dict[Index, Key] = {}
    if process.parent_id is None:
        links = {Index.ORIGIN: scope.trigger_id, Index.PREDECESSOR: process.predecessor_id}
        groups = {index: runs_by(name) for index, name in links.items() if name}
        for index, group in {Index.LIST: runs_by(), **groups}.items():
            indexes[index] = entry(scope.tenant, group, process.created_at, process.id)
    # A child is swept with its page, which saves two index writes, until that page may be done.
    swept = process.parent_id is None or bool(process.endings)
    return Labels(scope.tenant, scope.run_id, scope.expires, indexes, swept)


PROCESS = Kind("process", Process, _process_labels, rules.MANAGER)
TALLY = Kind("tally", Tally, lambda t: Labels(t.tenant, t.run_id, t.expires), tally_rules.MANAGER)
PAGE = Kind("page", Page, lambda page: Labels(expires=page.scope.expires))
RESULTS = Kind("results", Results, lambda results: Labels(expires=results.expires))
SNAPSHOT = Kind("snapshot", Snapshot, lambda _: Labels())
