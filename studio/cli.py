"""The `ladder-studio` command, which is also `manage.py`."""

import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.settings")
    # Imports create many long-lived objects. Collecting garbage meanwhile would take a fifth of the start-up time.
    gc.disable()
    try:
        django.setup()
    except ImproperlyConfigured as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    gc.freeze()
    gc.set_threshold(10_000)
    gc.enable()
    if sys.argv[1:] in ([], ["--help"], ["-h"], ["help"]):
        print(overview())
    else:
        execute_from_command_line()


def overview() -> str:
    """List the studio's commands, without Django's built-in ones."""
    ours = {name: app for name, app in sorted(get_commands().items()) if app.partition(".")[0] == "studio"}
    width = max(map(len, ours))
    lines = [f"  {name:{width}}  {load_command_class(app, name).help.splitlines()[0]}" for name, app in ours.items()]
    return "\n".join(
        [
            "Ladder Studio runs and debugs ladders: YAML programs of many LLM calls.\n",
            "usage: ladder-studio COMMAND [options]\n",
            *lines,
            "\n`ladder-studio COMMAND --help` explains one. Django's own commands work too.",
        ]
    )
