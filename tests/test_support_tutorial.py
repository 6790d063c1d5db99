"""docs/support-ladder.md, followed from top to bottom. The API stands in for its clicks."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.studio import ROOT, TIMEOUT, Studio, body_of, until

PAGE = (ROOT / "docs/support-ladder.md").read_text(encoding="utf-8")
FIX = "Give the date as the order has it."


def test_the_support_ladder_goes_from_a_file_to_prod(provider, tmp_path, tmp_path_factory, monkeypatch):
    blocks = re.findall(r"^```\w+\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
    shop, configure, ladder, push, tickets, plan, measure, release, call = blocks
    provider.on("best draft", lambda prompt: re.search("Draft 1: (.*)", prompt)[1])
    provider.on(FIX, lambda prompt: re.search("Order: (.*)", prompt)[1])
    monkeypatch.chdir(tmp_path)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    studio = Studio(tmp_path_factory.mktemp("home"), provider, PATH=path, STUDIO_MCP_CONFIG=str(tmp_path / "mcp.json"))
    call = call.replace("http://127.0.0.1:8000", studio.url)
    for name, text in {"shop.py": shop, "support.yaml": ladder, "plan.yaml": plan, "call.py": call}.items():
        Path(name).write_text(text)

    def shell(commands):
        script = f'ladder-studio() {{ python "{ROOT}/manage.py" "$@"; }}\n{commands}'
        done = subprocess.run(["bash", "-ec", script], env=studio.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    shell(configure + tickets)
    with ThreadPoolExecutor() as background, studio:
        owner = studio.user()
        body_of(owner.put("/api/datasets/tickets?filename=tickets.csv", content=Path("tickets.csv").read_bytes()))
        assert "warning" not in shell(f"{push.strip()} 2>&1\n{measure}")
        [experiment] = body_of(owner.get("/api/experiments"))["experiments"]
        trials = body_of(owner.get(f"/api/experiments/{experiment['id']}/trials"))["trials"]
        assert [trial["scores"] for trial in trials] == [{"date": 0}] * 20

        assert FIX in PAGE
        owner.save(ladder.replace("reply to the ticket.", f"reply to the ticket. {FIX}"), "support")
        printed = background.submit(shell, f"{release}python call.py")
        [request] = until(lambda: body_of(owner.get("/api/inbox"))["requests"], "the question", 3 * TIMEOUT)
        body_of(owner.post(f"/api/runs/{request['runId']}/answer", json={"requestId": request["requestId"]}))
        assert printed.result(TIMEOUT).endswith("\nOrder A-17 has shipped, and arrives on 17 March.\n")
        assert FIX in Path("support.yaml").read_text()
