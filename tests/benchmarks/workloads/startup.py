"""How long the commands keep a person waiting."""

import re
import time
from statistics import median

import httpx

from tests.benchmarks.table import under
from tests.support.studio import ROOT, until

EXAMPLE = ROOT / "studio/ladders/examples/best-of-n.yaml"


def measure(bench):
    def one_home():
        server = bench.server()
        server.starts_migrated = False
        return first_page(server), first_page(server), validate(server)

    one_home()
    first, later, validating = map(median, zip(*[one_home() for _ in bench.rounds(3)], strict=True))
    yield under(2, "s", "`serve` to first page, on an empty home", first)
    yield under(2, "s", "`serve` to first page, at a later start", later)
    yield under(1, "s", "`validate` of an example ladder", validating)


def first_page(server):
    """Up to the page that the printed sign-in link leads to."""
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
        earlier, began = len(server.log) if server.process else 0, time.monotonic()
        server.launch()
        try:
            link = until(lambda: re.search(r"^  (http\S+)\n", server.log[earlier:], re.MULTILINE), "the sign-in link")
            page = client.get(link[1]).raise_for_status()
            seconds = time.monotonic() - began
        finally:
            server.stop()
    assert page.url.path != "/signin", "The link did not sign in."
    return seconds


def validate(server):
    began = time.monotonic()
    server.output_of("validate", EXAMPLE)
    return time.monotonic() - began
