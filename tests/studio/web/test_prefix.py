"""Nothing assumes that the studio is at the root of its host. tests/browser/test_under_a_path.py tries it for real."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.test.utils import override_script_prefix

from studio.web.prefix import public_url

ROOT = Path(__file__).parents[3]
PAGES = "cost|datasets|experiments|inbox|ladders|manual|playgrounds|runs|settings|signin|signout|slates|static|v1|ws"

RULES = [
    ("templates/**/*.html", r"""(=|\{% (?!url).* )["']/[\w"'{]""", "Use {% url %}."),
    ("static/**/*.css", r"""url\(["']?/""", "Use a relative address."),
    ("static/**/*.js", r"""(href:|src:|\.href =|location\.\w+\(|from|import\()\s*["`]/""", "Use studioUrl()."),
    ("static/**/*.js", rf"""(?<!studioUrl\()(?<!openSocket\()(?<![A-Z]", )["`]/({PAGES})\b""", "Use studioUrl()."),
    (
        "static/**/*.js",
        r"""\bfetch\([^)]|new (WebSocket|EventSource)|location\.(origin|host)""",
        "Use api.js or urls.js.",
    ),
    ("studio/**/*.py", r"""((redirect|Redirect|absolute_uri)\(|(url|URL) ?= ?|href=)f?["']/""", "Use reverse()."),
    ("studio/**/*.py", r"LINK_BASE( \+|\})", "Use public_url()."),
    ("studio/**/*.py", r"""(request\.path|scope\["path"\])( [=!]= |\.startswith\(+)["']/""", "Use path_info."),
]
HELPERS = {"static/studio/api.js", "static/studio/urls.js", "studio/web/prefix.py"}


@pytest.mark.parametrize(("files", "pattern", "advice"), RULES)
def test_no_address_is_written_out(files, pattern, advice):
    found = [
        f"{name}:{number}: {line.strip()}"
        for path in ROOT.glob(files)
        if (name := path.relative_to(ROOT).as_posix()) not in HELPERS
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if re.search(pattern, line)
    ]
    assert not found, "\n".join([f"These would break under a path. {advice}", *found])


def test_a_public_url_has_the_prefix_once_in_any_thread(settings):
    settings.LINK_BASE = "https://tools.example/ladders"
    with override_script_prefix("/ladders"), ThreadPoolExecutor() as threads:
        links = {public_url("ladders:library"), threads.submit(public_url, "ladders:library").result()}
    assert links == {"https://tools.example/ladders/ladders"}
