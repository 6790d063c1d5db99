from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

import pytest

from studio.manual.pages import DOCS


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.ids, self.links = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if "id" in attributes:
            self.ids.append(attributes["id"])
        if tag in ("a", "img"):
            self.links.append(attributes.get("href") or attributes["src"])


@pytest.fixture
def client(pages_as, owner):
    return pages_as(owner)


@pytest.fixture
def addresses():
    return {f"/manual/{path.stem}" for path in DOCS.glob("*.md")}


def test_the_readmes_table_lists_every_page(client, addresses):
    assert {link for link in Document(client.get("/manual").text).links if link.startswith("/manual/")} == addresses


def test_the_pages_are_grouped(client):
    marks = ["<h2>Tutorials", "/manual/first-ladder", "<h2>Guides", "/manual/debugging", "<h2>Reference", "/manual/api"]
    index = client.get("/manual").text
    assert sorted(marks, key=index.index) == marks


def test_every_link_image_and_anchor_resolves(client, addresses):
    pages = {address: Document(client.get(address).text) for address in ["/manual", *addresses]}
    links = {urlsplit(urljoin(address, link)) for address, page in pages.items() for link in page.links}
    local = {link for link in links if not link.scheme and not link.path.startswith("/static/")}
    paths = {link.path for link in local}

    assert "/manual/images/paused-run.png" in paths
    assert [path for path in paths if client.get(path, follow=True).status_code != 200] == []
    dangling = {link.geturl() for link in local if link.fragment and link.fragment not in pages[link.path].ids}
    assert dangling == set()
    assert [address for address, page in pages.items() if len(page.ids) != len(set(page.ids))] == []


@pytest.mark.parametrize("address", ["/manual/nothing", "/manual/language.md", "/manual/images/nothing.png"])
def test_a_missing_page_or_image_is_not_found(client, address):
    assert client.get(address).status_code == 404
