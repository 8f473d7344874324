"""Reads the code blocks, links and headings of the manual's pages."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from tests.docs.reference.markdown import anchor

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    file: str | None  # where the page tells its reader to save it


def name_of(page):
    return str(page.relative_to(ROOT))


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page, *languages):
    found = []
    for fence in (each for each in _tokens(page) if each.type == "fence"):
        language = fence.info.split(" ")[0]
        named = re.search(r'title="(.*)"', fence.info) or re.match(r"# (\S+)\n", fence.content)
        if not languages or language in languages:
            found.append(Block(language, fence.content, named and named[1]))
    return found


def links(page):
    inlines = (inline for token in _tokens(page) for inline in token.children or ())
    targets = (each.attrGet("href") or each.attrGet("src") for each in inlines)
    return [each for each in targets if each and not re.match("https?:", each)]


def anchors(page):
    tokens = _tokens(page)
    return [
        anchor(tokens[place + 1].content)
        for place, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
