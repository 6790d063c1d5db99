"""The fenced blocks of the README and the manual, and a shell in which they run as they are printed."""

import shlex
import subprocess
import sys
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support.studio import ROOT, Studio

PAGES = {path.stem: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


class Block(NamedTuple):
    page: str
    language: str
    code: str

    @property
    def kind(self):
        return "ladder" if self.language == "yaml" and "\nsteps:" in f"\n{self.code}" else self.language


BLOCKS = [
    Block(page, token.info, token.content)
    for page, text in PAGES.items()
    for token in MarkdownIt().parse(text)
    if token.type == "fence"
]

# A server takes the script's arguments, which hold its port, and replaces the shell so that a test can stop it.
COMMANDS = f"""
root={shlex.quote(str(ROOT))} python={shlex.quote(sys.executable)}
serve=("$@")
python() {{ "$python" "$@"; }}
ladder-studio() {{
  if [ "$1" = serve ]; then exec "$python" "$root/manage.py" "${{serve[@]}}"; fi
  "$python" "$root/manage.py" "$@"
}}
make() {{
  if [ "$1" != run ]; then return 1; fi
  cd "$root"
  exec $(command make -s --just-print --assume-old=.venv/run.installed run BIN="${{python%/*}}" ARGS="${{serve[*]:1}}")
}}
"""


def started_by(script, home, provider=None, **environment):
    """A studio whose server is the one that the shell script starts."""

    class Scripted(Studio):
        def spawn(self, *words, **options):
            command = ["bash", "-ec", COMMANDS + script, "bash", *map(str, words)]
            return subprocess.Popen(command, env=self.environment, text=True, **options)

    return Scripted(home, provider, **environment)
