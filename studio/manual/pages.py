"""The Markdown files in docs/ as HTML. The README's tables group and order them, and say what each covers."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.urls import reverse

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# A wheel has docs/ and the README inside the studio package. A checkout has them beside it.
_PACKAGE = Path(__file__).parent.parent
_ROOT = _PACKAGE if (_PACKAGE / "docs").is_dir() else _PACKAGE.parent
DOCS = _ROOT / "docs"

_README_GROUP = re.compile(r"^### (.+)\n\n((?:\|.+\n)+)", re.MULTILINE)
_README_ROW = re.compile(r"^\| \[(.+?)\]\(docs/([\w-]+)\.md\) \| (.+) \|$", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    summary_html: str


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    anchor: str


@dataclass(frozen=True)
class Page:
    name: str
    headings: list[Heading]
    html: str

    @property
    def title(self) -> str:
        return self.headings[0].text

    @property
    def sections(self) -> list[Heading]:
        return [heading for heading in self.headings if heading.level == 2]


@cache
def contents() -> dict[str, list[Entry]]:
    """The pages by group, such as "Tutorials"."""
    readme = (_ROOT / "README.md").read_text(encoding="utf-8")
    render = _markdown().renderInline
    return {
        group: [Entry(name, title, render(summary)) for title, name, summary in _README_ROW.findall(table)]
        for group, table in _README_GROUP.findall(readme)
    }


@cache
def render_page(name: str) -> Page:
    markdown = _markdown()
    tokens = markdown.parse((DOCS / f"{name}.md").read_text(encoding="utf-8"))
    for token in tokens:
        _rewrite_links(token.children or [])
    headings = _add_anchors(tokens)
    _label_cells(tokens)
    html = markdown.renderer.render(tokens, markdown.options, {})
    # Wide code scrolls sideways, which a keyboard can do only if it can focus it.
    return Page(name, headings, html.replace("<pre>", '<pre tabindex="0">'))


def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Imported here to keep it out of the server's start-up.

    return MarkdownIt("js-default")


def _plain_text(inline: "Token") -> str:
    return "".join(child.content for child in inline.children or [])


def _add_anchors(tokens: list["Token"]) -> list[Heading]:
    """Give each heading the id that GitHub gives it, so that one link works in both places, and link it to itself."""
    headings = []
    seen: Counter[str] = Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            inline = tokens[index + 1]
            text = _plain_text(inline)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
            token.attrSet("id", anchor)
            inline.children = [
                inline.copy(type="link_open", tag="a", nesting=1, block=False, attrs={"href": f"#{anchor}"}),
                *(inline.children or []),
                inline.copy(type="link_close", tag="a", nesting=-1, block=False),
            ]
            headings.append(Heading(int(token.tag[1]), text, anchor))
    return headings


def _rewrite_links(tokens: list["Token"]) -> None:
    """Point links at the studio's addresses. A link to a source file becomes plain text, as those are not served."""
    is_source = False
    for token in tokens:
        if token.type == "image":
            token.attrSet("src", reverse("manual:image", args=[Path(str(token.attrs["src"])).stem]))
        elif token.type == "link_open":
            url = urlsplit(str(token.attrs["href"]))
            is_source = url.path.startswith("../")
            if is_source:
                token.tag, token.attrs = "span", {"title": f"{url.path.removeprefix('../')} in the source"}
            elif not url.scheme and url.path.endswith(".md"):
                token.attrSet("href", url._replace(path=reverse("manual:page", args=[Path(url.path).stem])).geturl())
        elif token.type == "link_close" and is_source:
            token.tag = "span"


def _label_cells(tokens: list["Token"]) -> None:
    """Copy each column's heading to its cells, which show it on a phone, where rows are stacked."""
    labels: list[str] = []
    column = 0
    for index, token in enumerate(tokens):
        if token.type == "table_open":
            labels = []
        elif token.type == "tr_open":
            column = 0
        elif token.type == "th_open":
            token.attrs = {}  # Alignment comes as a style attribute, which the content security policy forbids.
            labels.append(_plain_text(tokens[index + 1]))
        elif token.type == "td_open":
            token.attrs = {"data-label": labels[column]} if column and len(labels) > 2 else {}
            column += 1
