import re
import socket

import httpx

from tests.studio.runs.ladders import AT_ANSWER, REVIEW, rules
from tests.support.studio import TIMEOUT, Studio, body_of, until


def test_the_first_start_prints_a_link_to_the_examples_and_a_paused_run_outlasts_a_restart(tmp_path, provider):
    with (
        Studio(tmp_path, provider) as studio,
        httpx.Client(follow_redirects=True, trust_env=False, timeout=TIMEOUT) as browser,
    ):
        link = until(lambda: re.search(r"http\S+/signin/\S+", studio.log))[0]
        assert "first-ladder" in browser.get(link).text
        user = studio.user()
        run = user.finish(user.save(REVIEW), breakpoints=AT_ANSWER)["id"]
        user.edit(run, rules("Kept."))
        body_of(user.delete("/api/ladders/reflexion"))
        assert studio.stop() == 0
        studio.start()
        user.act(run, "resume")
        assert (user.settle(run)["status"], provider.prompts[-1][:12]) == ("completed", "Rules: Kept.")
        assert "reflexion" not in user.get("/api/ladders").text


def test_a_busy_port_gets_a_plain_message(studio):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = studio.command("serve", "--port", taken.getsockname()[1])
    assert (refused.returncode, "is in use" in refused.stderr, "Traceback" in refused.stderr) == (2, True, False)
