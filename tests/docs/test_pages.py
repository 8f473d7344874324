"""The manual's links lead somewhere, and what is generated is current."""

import pytest

from tests.docs import diagram, reference
from tests.docs.pages import PAGES, ROOT, anchors, links, name_of

INDEX = ROOT / "docs" / "README.md"


def target_of(page, path):
    if path.startswith("/"):
        return ROOT / path[1:]
    return (page.parent / path).resolve() if path else page


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = target_of(page, path)
        assert target.exists(), link
        if anchor:
            # Of two headings that give the same anchor, a link could reach only the first.
            assert anchors(target).count(anchor) == 1, link


def test_the_index_lists_every_page():
    listed = {target_of(INDEX, link.partition("#")[0]) for link in links(INDEX)}
    assert set(PAGES) - listed <= {INDEX, ROOT / "README.md"}


@pytest.mark.parametrize("page", diagram.DIAGRAMS, ids=name_of)
def test_the_diagram_is_current(page):
    assert page.read_text() == diagram.current(page), "Run `make docs`."


@pytest.mark.parametrize("page", reference.GENERATORS, ids=name_of)
def test_the_generated_reference_is_current(page):
    assert page.read_text() == reference.current(page), "Run `make docs`."
