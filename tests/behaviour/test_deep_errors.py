import pytest

from fanfold import App
from fanfold.engine.queries import tree
from fanfold.engine.queries.overview import causes
from fanfold.engine.queries.pagination import Paging
from fanfold.testing import Harness

app = App("recursion")
level = app.process("level", leaf=False)


@level.splitter
def deeper(widths):
    width = widths[0] if widths else 1
    return (level.child(widths[1:]) for _ in range(width))


def test_the_first_answer_reaches_the_deepest_error(home):
    fanfold = home(app, max_depth=12)
    run = fanfold.run(level, [])
    (error,) = tree.errors(fanfold.engine, run.tenant, run.id).items
    assert "max_depth" in error.message
    assert [cause.example for cause in causes(fanfold.engine, run.tenant, run.id).items] == [error]


@pytest.mark.parametrize(("widths", "depth", "count"), [([2], 120, 2), ([3, 2, 2], 14, 12)])
def test_cursors_lead_through_every_error_of_a_deep_tree(widths, depth, count):
    with Harness.of(app, max_depth=depth) as fanfold:
        run = fanfold.run(level, widths)
        pages = [tree.errors(fanfold.engine, run.tenant, run.id, Paging(1))]
        while cursor := pages[-1].next:
            pages.append(tree.errors(fanfold.engine, run.tenant, run.id, Paging(1, cursor)))
    assert len({error.process_id for page in pages for error in page.items}) == count
    assert len(pages) <= count + 1
