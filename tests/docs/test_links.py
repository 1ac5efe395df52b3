"""The manual's links lead somewhere, and the README lists every page."""

import re
from collections import Counter

import pytest
from harness import CHECKOUT

README = CHECKOUT / "README.md"
PAGES = sorted((CHECKOUT / "docs").rglob("*.md"))


def prose(page):
    """The page without its code blocks, in which a # begins a comment and not a heading."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them. It numbers a repeated heading from its second use."""
    uses: Counter[str] = Counter()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{uses[anchor]}" if uses[anchor] else anchor
        uses[anchor] += 1


def relative_links(page):
    without_code = re.sub(r"`[^`]*`", "", prose(page))
    return re.findall(r"\]\((?!\w+:)([^)]*)\)", without_code)


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_each_link_resolves(page):
    assert [link for link in relative_links(page) if not resolves(page, link)] == []


def test_the_readme_lists_each_page_once():
    manual = README.read_text().partition("\n## Manual\n")[2]
    listed = re.findall(r"^\| \[.*?\]\((.*?)\) \|", manual, re.M)
    assert PAGES
    assert sorted(CHECKOUT / path for path in listed) == PAGES
