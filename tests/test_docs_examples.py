"""The manual's examples for programmers, run as they are printed but for the addresses."""

import json
import re
import shutil
import subprocess
import sys
from textwrap import indent

import pytest
from django.core.management import get_commands

from tests.support.studio import ROOT, Studio

ANSWER = "reply to the question in one or two sentences"


def manual(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", manual(name), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def fresh_studio(tmp_path_factory, scripted_server):
    """With the example ladders as they are installed."""
    with Studio(tmp_path_factory.mktemp("home"), scripted_server) as studio:
        yield studio


@pytest.fixture
def execute(fresh_studio, provider, tmp_path):
    shutil.copy(ROOT / "studio/ladders/examples/first-ladder.yaml", tmp_path)
    environment = fresh_studio.environment | {"LADDER_KEY": fresh_studio.user().key, "PYTHONPATH": str(ROOT)}

    def execute(language, code):
        code = code.replace("127.0.0.1:8000", f"127.0.0.1:{fresh_studio.port}")
        code = code.replace("http://localhost:11434/v1", provider.url)
        names = f'python() {{ "{sys.executable}" "$@"; }}; ladder-studio() {{ python "{ROOT}/manage.py" "$@"; }}\n'
        command = ["bash", "-ec", names + code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return execute


def test_the_openai_examples(execute):
    printed = execute("python", "".join(examples("openai", "python")))
    assert printed.count(ANSWER) == 2
    assert "### Draft 3" in printed
    assert "[kept: [1, 2, 3] ]" in printed


def test_the_curl_example(execute):
    if not shutil.which("curl"):
        pytest.skip("Install curl (apt install curl) to run the manual's example.")
    assert json.loads(execute("sh", *examples("api", "sh")))["ladder"] == "@owner/first-ladder"


def test_the_websocket_example(execute):
    types = execute("python", *examples("api", "python")).split()
    assert (types[0], types[-1]) == ("pipeline_start", "pipeline_complete")


def test_the_library_examples_run_without_django(execute):
    first, *later = examples("library", "python")
    closing = "    await catalog.aclose()\n"
    whole = first.replace(closing, indent("".join(later), "    ") + closing)
    printed = execute("python", f"import sys; sys.modules['django'] = None\n{whole}")
    assert printed.startswith("1 pipeline_start\n")
    for words in (ANSWER, "Note 1: Air scatters", "completed", "The fork made 1 call", "Same answer: True", "Loaded"):
        assert words in printed


def test_the_command_examples(execute, tmp_path):
    printed = execute("sh", "".join(examples("commands", "sh")))
    assert printed.startswith(ANSWER)
    assert printed.endswith("[dry run: Answer, node 1]\n")
    assert json.loads((tmp_path / "run.json").read_text())["id"] in (tmp_path / "exported.json").read_text()


def test_every_command_is_in_the_manual():
    ours = {name for name, app in get_commands().items() if app.startswith("studio.")}
    assert ours <= set(re.findall(r"^\| \[?`(\w+)", manual("commands"), re.MULTILINE))


def test_the_api_documentation_needs_nothing_from_another_site(page):
    page.goto("/api/docs")
    page.get_by_text("Start Run").click()
    assert page.get_by_role("button", name="Try it out").is_enabled()


def test_the_first_ladder_is_clean_and_can_be_called(fresh_studio, execute):
    [source] = examples("first-ladder", "yaml")
    assert fresh_studio.user().put("/api/ladders/taglines", json={"source": source}).json()["problems"] == []
    assert execute("python", *examples("first-ladder", "python")).startswith("reply with the one tagline")


def test_every_link_between_the_pages_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
