"""The script in docs/debugging.md does what it says, and the page shows what it did."""

import re
import subprocess
import sys

from playwright.sync_api import expect

from tests.support.run_page import RunPage
from tests.support.studio import ROOT, TIMEOUT


def test_the_documented_script_edits_forks_and_replays(page, studio, provider):
    owner = studio.user()
    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/debugging.md").read_text(), re.DOTALL)
    environment = {"LADDER_STUDIO_URL": studio.url, "LADDER_KEY": owner.key}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True, timeout=TIMEOUT)

    assert printed.startswith("Draft: Starch sets in the cold.")
    assert printed.endswith("A fork would reuse 1 call\nThe fork is paused\nThe first change is at polish\n")
    replay = owner.get("/api/runs", params={"ladder": "@owner/polish"}).json()["runs"][0]
    view = RunPage(page, replay["id"])
    expect(view.node("draft · Node 1: done, edited")).to_be_visible()
    expect(view.notices.locator("del")).to_have_text("Tighten")
