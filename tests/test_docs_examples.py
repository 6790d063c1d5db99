"""Every ladder and command of the README and the manual, run as it is printed but for the addresses.

A new ladder is run automatically. Any other new block fails a test until `runs` gives it to one, or it is listed below.
"""

import json
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import indent

import pytest
from django.core.management import get_commands
from ruamel.yaml import YAML

from tests.support.cori import cori_trace
from tests.support.examples import BLOCKS, COMMANDS, PAGES, started_by
from tests.support.servers import Postgres
from tests.support.shop import Shop
from tests.support.studio import ROOT, Studio, body_of, until

ANSWER = "reply to the question in one or two sentences"
OLLAMA = "http://localhost:11434/v1"

DATA = {"text", "json"}
"""Such blocks show output or a file's format, and hold nothing to run."""

NOT_RUN_HERE = {
    ("deployment", "docker compose up"): "It needs a Docker daemon and an image registry.",
    ("deployment", "ladder-studio worker"): "It is typed on several machines. tests/cluster starts the same processes.",
    ("deployment", "proxy_pass"): "tests/support/servers.py starts nginx with it.",
    ("debugging", "def settled"): "tests/browser/test_run_walkthrough.py runs it.",
}

TESTED_WHOLE = {"support-ladder"}
"""tests/test_support_tutorial.py follows it from top to bottom, and fails on a block that it does not expect."""

left_out = {block for page, words in NOT_RUN_HERE for block in BLOCKS if block.page == page and words in block.code}
given_to_a_test = {block for block in BLOCKS if block.page in TESTED_WHOLE}


def runs(*kinds):
    """Give a test the `blocks` of some pages, as in `@runs("api sh", "api python")`, in that order and each page's."""
    blocks = [block for kind in kinds for block in BLOCKS if f"{block.page} {block.kind}" == kind]
    blocks = [block for block in blocks if block not in left_out]
    given_to_a_test.update(blocks)
    return pytest.mark.parametrize("blocks", [[block.code for block in blocks]], ids=["as printed"])


def test_no_block_is_left_out():
    unrun = [
        block for block in BLOCKS if block.kind not in {"ladder", *DATA} and block not in given_to_a_test | left_out
    ]
    assert unrun == []
    assert len(left_out) == len(NOT_RUN_HERE), "Each entry must match exactly one block."


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="module")
def fresh_studio(tmp_path_factory, scripted_server, shop):
    """With the example ladders as they are installed, and the MCP servers that the manual names."""
    shop.config_path.write_text(json.dumps({"mcpServers": {"shop": shop.entry(), "docs": shop.entry()}}))
    with Studio(tmp_path_factory.mktemp("home"), scripted_server, STUDIO_MCP_CONFIG=str(shop.config_path)) as studio:
        yield studio


@pytest.fixture
def execute(fresh_studio, provider, tmp_path):
    shutil.copy(ROOT / "studio/ladders/examples/first-ladder.yaml", tmp_path)
    environment = fresh_studio.environment | {"LADDER_KEY": fresh_studio.user().key, "PYTHONPATH": str(ROOT)}

    def execute(language, *blocks, **variables):
        code = "".join(blocks).replace("127.0.0.1:8000", f"127.0.0.1:{fresh_studio.port}").replace(OLLAMA, provider.url)
        if "curl " in code and not shutil.which("curl"):
            pytest.skip("Install curl (apt install curl) to run the manual's example.")
        command = ["bash", "-ec", COMMANDS + code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return execute


REPLIES = {
    "List the separate questions": '{"questions": ["Where is it?", "What does it cost?"]}',
    "Is the objection serious?": "no",
    "List the jargon": '[{"term": "SKU", "meaning": "A product code."}]',
}
"""For the prompts whose ladders need more than the scripted server's echo."""


@pytest.mark.parametrize(
    "source", [pytest.param(block.code, id=block.page) for block in BLOCKS if block.kind == "ladder"]
)
def test_each_ladder_runs_to_an_answer(fresh_studio, provider, source):
    for words, reply in REPLIES.items():
        provider.on(words, reply)
    owner, question = fresh_studio.user(), "Where is order A-17?"
    declared = YAML(typ="safe").load(source).get("inputs", {})
    inputs = {key: question for key, schema in declared.items() if "default" not in schema}
    run = owner.finish(owner.save(source), question, inputs=inputs)
    if run["status"] == "paused":
        [request] = [each for each in body_of(owner.get("/api/inbox"))["requests"] if each["runId"] == run["id"]]
        owner.act(run["id"], "answer", requestId=request["requestId"])
        run = owner.settle(run["id"])
    assert (run["status"], run["error"], run["ceiling"], run["warnings"]) == ("completed", None, None, 0)
    assert run["output"]


@runs("first-ladder ladder", "first-ladder python")
def test_the_first_ladder_is_clean_and_can_be_called(fresh_studio, execute, blocks):
    source, script = blocks
    assert fresh_studio.user().put("/api/ladders/taglines", json={"source": source}).json()["problems"] == []
    assert execute("python", script).startswith("reply with the one tagline")


@runs("openai python")
def test_the_openai_examples(execute, blocks):
    printed = execute("python", *blocks)
    assert printed.count(ANSWER) == 2
    assert "### Draft 3" in printed
    assert "[kept: [1, 2, 3] ]" in printed


@runs("api sh", "api python")
def test_the_api_examples(execute, blocks):
    curl, websocket = blocks
    assert json.loads(execute("sh", curl))["ladder"] == "@owner/first-ladder"
    types = execute("python", websocket).split()
    assert (types[0], types[-1]) == ("pipeline_start", "pipeline_complete")


@runs("slates sh")
def test_the_slate_example(fresh_studio, execute, blocks, provider):
    execute("sh", *blocks)
    fresh_studio.user().finish("local/first-ladder", slateScope="acme")
    assert any("House rules: Answer in Portuguese." in prompt for prompt in provider.prompts)


@runs("providers python", "mcp python", "library python")
def test_the_library_examples_run_without_django(execute, blocks, shop, tmp_path):
    catalog, tools, first, *later = blocks
    server = (ROOT / "tests/support/shop.py").read_text()
    (tmp_path / "server.py").write_text(f"import os; os.environ['SHOP_LOG'] = {str(shop.log)!r}\n{server}")
    last_line = "    await catalog.aclose()\n"
    whole = first.replace(last_line, indent("".join([*later, tools]), "    ") + last_line)
    no_django = "import sys; sys.modules['django'] = None\n"
    printed = execute("python", no_django, catalog, whole, PATH=str(Path(sys.executable).parent))
    assert printed.startswith("1 pipeline_start\n")
    for words in (ANSWER, "Note 1: Air scatters", "completed", "The fork made 1 call", "Same answer: True", "Loaded"):
        assert words in printed
    assert printed.endswith("Order A-17 holds a teapot.\n")


SOLVER = """
name: Solver
exit: vote
knobs: { width: { type: nodes, input: numerical, min: 1, max: 5 } }
steps:
  - { id: solve, nodes: width, fields: [{ name: Sum, type: text, from: input.context }], systemPrompt: Add. }
  - { id: vote, fields: [{ name: Try, type: multi_ingest, from: [{ stepId: solve }] }], systemPrompt: Vote. }
"""
JUDGE = "{ name: Judge, exit: rate, steps: [{ id: rate, systemPrompt: Rate the politeness. }] }"


@pytest.fixture
def sums(provider, tmp_path):
    """The files that the manual's plans name, and a model that solves them."""
    (tmp_path / "sums.csv").write_text("question,answer\n2 + 2,4\n")
    (tmp_path / "solver.yaml").write_text(SOLVER)
    provider.on("Vote.", "Answer: 4")
    provider.on("Rate the politeness.", "1")


@runs("datasets sh", "experiments yaml")
def test_the_dataset_and_its_experiment(fresh_studio, execute, sums, blocks):
    upload, plan = blocks
    owner = fresh_studio.user()
    assert json.loads(execute("sh", upload))["cases"] == 1
    for name, source in [
        ("solver", SOLVER),
        ("solver", SOLVER.replace("Add.", "Add up.")),
        ("politeness-judge", JUDGE),
    ]:
        owner.save(source, name)
    address = f"/api/experiments/{body_of(owner.post('/api/experiments', json=YAML(typ='safe').load(plan)))['id']}"
    until(lambda: body_of(owner.get(address))["status"] == "completed", "the experiment")
    scores = [trial["scores"] for trial in body_of(owner.get(f"{address}/trials"))["trials"]]
    assert scores == 3 * [{"correct": 1, "short": 1, "polite": 1}]


@runs("commands yaml", "commands sh", "traces sh")
def test_the_command_examples(execute, sums, blocks, tmp_path):
    plan, *commands = blocks
    (tmp_path / "plan.yaml").write_text(plan)
    (cori := tmp_path / "path/to/cori/runs").mkdir(parents=True)
    (cori / "run.json").write_text(json.dumps(cori_trace()))
    printed = execute("sh", *commands)
    assert printed.startswith(ANSWER)
    assert printed.count("[dry run: Answer, node 1]\n") == 2, "Both replays print the answer."
    assert json.loads((tmp_path / "run.json").read_text())["id"] in (tmp_path / "exported.json").read_text()
    assert (tmp_path / "report.xml").read_text().count("<testcase ") == 2


@runs("configuration sh")
def test_the_sign_in_examples(execute, blocks):
    assert re.findall(r"http://127.0.0.1:(\d+)/", execute("sh", *blocks)) == ["8000", "8000", "9000"]


@runs("deployment sh")
def test_the_backups_and_the_move_to_postgresql(blocks, execute, tmp_path, fresh_studio):
    if not shutil.which("sqlite3"):
        pytest.skip("Install sqlite3 (apt install sqlite3) to run the manual's example.")
    from_sqlite, from_postgres = re.findall(r"`((?:sqlite3|pg_dump) .+?)`", PAGES["deployment"])
    (tmp_path / ".ladder-studio").symlink_to(fresh_studio.home)
    execute("sh", from_sqlite, HOME=str(tmp_path))
    (tmp_path / "studio.backup").rename(tmp_path / "studio.sqlite3")
    with Postgres() as postgres:
        url = postgres.url(postgres.new_database())
        script = re.sub(r"postgres://\S+", url, "".join(blocks))
        assert execute("sh", script, STUDIO_HOME=str(tmp_path)).startswith("Copied ")
        execute("sh", from_postgres, DATABASE_URL=url)
    assert (tmp_path / "studio.dump").read_bytes().startswith(b"PGDMP")


@runs("README sh", "providers sh")
def test_make_run_starts_a_studio_on_a_priced_provider(blocks, provider, tmp_path):
    """Nothing is installed again, and `make test` is what runs this."""
    readme, start, prices = blocks
    assert re.findall(r"^make \w+", readme, re.MULTILINE) == ["make run", "make test"]
    with started_by(prices + start.replace(OLLAMA, provider.url), tmp_path) as studio:
        run = studio.user().finish("local/first-ladder")
        assert "Sign in as owner" in studio.log
    assert run["output"].startswith(ANSWER)
    assert run["costUsd"] > 0


class Collector(BaseHTTPRequestHandler):
    """Keeps the latest POST to each path."""

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["content-length"]))
        self.server.posts[self.path] = self
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        server.posts, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@runs("asking sh", "opentelemetry sh", "asking python")
def test_a_failed_run_reaches_the_webhook_and_the_collector(blocks, provider, collector, tmp_path):
    webhook, serve, verify = blocks
    script = f'{webhook}echo -n "$STUDIO_WEBHOOK_SECRET" > "$STUDIO_HOME/secret"\n{serve}'
    script = script.replace("https://hooks.example", collector.url).replace("http://localhost:4318", collector.url)
    provider.on("", 401)
    with started_by(script, tmp_path, provider) as studio:
        run = studio.user().start("local/first-ladder")
        until(lambda: len(collector.posts) == 2, "both messages")
    assert collector.posts["/v1/traces"].headers["authorization"] == "Bearer KEY"
    names = {"secret": (tmp_path / "secret").read_text(), "request": collector.posts["/studio"]}
    exec(verify, names)
    assert (names["message"]["type"], names["message"]["runId"]) == ("run.failed", run)


SHELL = """
name: Shell
exit: count
steps: [{ id: count, codeExecution: { runtime: bash, as: Result, maxRounds: 1, requestMatch: { type: object } } }]
"""


@runs("sandboxes sh")
def test_the_shell_is_turned_on(blocks, provider, tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("Install bubblewrap (apt install bubblewrap) to run the manual's example.")
    provider.on("", '{"code": "echo $((6 * 7))"}', "Done.")
    with started_by("".join(blocks), tmp_path, provider) as studio:
        assert studio.user().finish(studio.user().save(SHELL))["output"] == "Done."
    assert "Result: 42" in provider.prompts[-1]


def test_every_command_is_in_the_manual():
    ours = {name for name, app in get_commands().items() if app.startswith("studio.")}
    assert ours <= set(re.findall(r"^\| \[?`(\w+)", PAGES["commands"], re.MULTILINE))


def test_the_commands_that_sentences_and_tables_name_exist():
    text = "".join(PAGES.values())
    assert set(re.findall(r"`ladder-studio ([a-z]+)", text)) <= set(get_commands())
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"`make ([\w-]+)", text)) <= set(targets)


def test_the_api_documentation_needs_nothing_from_another_site(page):
    page.goto("/api/docs")
    page.get_by_text("Start Run").click()
    assert page.get_by_role("button", name="Try it out").is_enabled()


def test_every_link_between_the_pages_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
