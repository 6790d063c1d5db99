import json
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, get_args

from django.template.defaultfilters import pluralize

from runtime.engine.debugger.recording import Handoffs
from studio.accounts.users import owner
from studio.command import StudioCommand
from studio.ladders.files import read_program
from studio.refusals import Invalid, NotFound, Refusal
from studio.runs.access import run_id_of
from studio.runs.models import Run
from studio.runs.schemas import RunOut
from studio.runs.search.queries import RunQuery, StatusFilter, find_runs
from studio.runs.starting import replay_run
from studio.runs.terminal.foreground import drive_in_foreground, exit_code
from studio.terminal_text import one_line, printable, write_result
from studio.traces import pruning, replay_report, tables
from studio.traces.exports import export_run
from studio.traces.files import trace_text
from studio.traces.importing import import_file
from studio.traces.importing.identity import find_known
from studio.web.inputs import validated

UNITS = {"h": "hours", "d": "days", "": "days", "w": "weeks"}


class Command(StudioCommand):
    help = "List, show, import, export, replay and prune runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help: str) -> ArgumentParser:
            return actions.add_parser(name, help=help, description=f"{help[0].upper()}{help[1:]}.")

        listing = action("list", "list recent runs, newest first")
        listing.add_argument("--json", action="store_true", help="print an array of run objects")
        listing.add_argument("--limit", metavar="N", type=int, default=20, help="how many (default: 20)")
        listing.add_argument("--ladder", metavar="ID", help="only this ladder's")
        listing.add_argument("--status", choices=get_args(StatusFilter))
        listing.add_argument("--tag", help="only those with this tag")
        listing.add_argument("--rating", type=int, choices=(1, -1, 0), help="good, bad or not rated")
        listing.add_argument("--since", metavar="WHEN", help="only those started from this date or time (UTC)")
        listing.add_argument(
            "--until", metavar="WHEN", help="only those started by then; a date includes its whole day"
        )
        listing.add_argument(
            "--search", metavar="TEXT", help="only those with these words in the inputs, answer or title"
        )

        show = action("show", "show a run and its calls")
        show.add_argument("id", metavar="ID")
        show.add_argument("--json", action="store_true", help="print its run trace")

        take = action("import", "import run traces and exports; exit 1 if a file cannot be read")
        take.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="a file, or a folder of .json files")

        action("export", "print a whole run as one file, for `runs import`").add_argument("id", metavar="ID")

        replay = action("replay", "run a run again on its recorded replies; exit 1 if it goes differently")
        replay.add_argument("id", metavar="ID")
        replay.add_argument("--ladder", metavar="FILE", help="use this ladder in place of the recorded one")
        replay.add_argument("--live", action="store_true", help="send the calls that have changed to the provider")
        replay.add_argument(
            "--handoffs",
            choices=get_args(Handoffs),
            help="which versions of other ladders to hand off to (default: latest with --ladder, else recorded)",
        )

        prune = action("prune", "delete old runs with their trace files; their cost stays in the totals")
        prune.add_argument("--older-than", metavar="AGE", type=_age, required=True, help="since the end: 12h, 30d, 8w")
        prune.add_argument("--include-starred", action="store_true", help="delete starred runs too")
        prune.add_argument("--dry-run", action="store_true", help="only say how many would go")

    def handle(self, *, action: str, **options: Any) -> None:
        try:
            code = getattr(self, f"handle_{action}")(**options)
            self.stdout.flush()
        except BrokenPipeError:
            # The reader has closed the pipe, as `head` does. Python would raise again when it flushes on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            code = 1
        if code:
            raise SystemExit(code)

    def handle_list(self, *, search: str | None, **options: Any) -> None:
        filters = {name: options[name] for name in ("limit", "ladder", "status", "tag", "rating", "since", "until")}
        query = validated(RunQuery, filters | {"q": search})
        runs, _ = find_runs(owner(), query)
        if options["json"]:
            objects = [run.model_dump(mode="json") for run in RunOut.list_of(runs, owner())]
            write_result(self.stdout, json.dumps(objects, ensure_ascii=False, indent=2))
        elif runs:
            tables.print_runs(self.stdout, runs)
        else:
            self.stderr.write("No runs found.", style_func=str)

    def handle_show(self, *, id: str, **options: Any) -> None:
        if options["json"]:
            write_result(self.stdout, trace_text(_find(id)))
        else:
            tables.print_run(self.stdout, _find(id))

    def handle_export(self, *, id: str, **_: Any) -> None:
        for piece in export_run(_find(id)):
            self.stdout.write(printable(piece) if self.stdout.isatty() else piece, ending="")

    def handle_import(self, *, paths: list[Path], **_: Any) -> int:
        user, counts = owner(), Counter[str]()
        for path in _files(paths):
            name = one_line(str(path).encode(errors="replace").decode())
            try:
                run, is_new = import_file(user, _read(path))
            except Refusal as refusal:
                self.stderr.write(f"{name}: error: {one_line(refusal.detail)}")
                counts["not imported"] += 1
            else:
                outcome = "imported" if is_new else "already here"
                self.stdout.write(f"{name}: {outcome} as {run.id}")
                counts[outcome] += 1
        if counts.total() > 1:
            self.stdout.write(", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()) + ".")
        return int("not imported" in counts)

    def handle_replay(self, *, id: str, ladder: str | None, live: bool, handoffs: Handoffs | None, **_: Any) -> int:
        user, recorded, program = owner(), _find(id), read_program(ladder) if ladder else None
        start = partial(replay_run, user, recorded, program=program, live=live, handoffs=handoffs)
        run = drive_in_foreground(lambda driver: start(driver=driver))
        if not live and (difference := replay_report.difference(recorded, run)):
            replay_report.print_difference(self.stdout, difference)
            return 1
        if run.output is not None:
            write_result(self.stdout, run.output)
        return exit_code(run) if live else 0

    def handle_prune(self, *, older_than: timedelta, include_starred: bool, dry_run: bool, **_: Any) -> None:
        old = pruning.ended_before(older_than)
        to_delete = old if include_starred else old.filter(starred=False)
        count = to_delete.count() if dry_run else pruning.prune(to_delete)
        self.stdout.write(f"{'Would delete' if dry_run else 'Deleted'} {count:,} run{pluralize(count)}.")
        if not include_starred and (kept := old.filter(starred=True).count()):
            self.stdout.write(f"Left out {kept:,} starred run{pluralize(kept)}; see --include-starred.")


def _find(id: str) -> Run:
    id = id.encode(errors="replace").decode().strip()
    if run := find_known(owner(), run_id_of(id)):
        return run
    raise NotFound(f'There is no run with the id "{one_line(id)}". `runs list` shows the recent ones.')


def _files(paths: list[Path]) -> Iterator[Path]:
    """A folder with no such file stands for itself, to be named as an error. Hidden files are skipped."""
    for path in paths:
        inside = (each for each in path.rglob("*.[jJ][sS][oO][nN]") if not (each.is_dir() or each.name[0] == "."))
        yield from (path.is_dir() and sorted(inside)) or [path]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except IsADirectoryError:
        raise Invalid("This folder holds no .json file.") from None
    except OSError as error:
        raise Invalid(f"Cannot read this file. {error.strerror}.") from None


def _age(text: str) -> timedelta:
    if not (age := re.fullmatch(r"([0-9]{1,5}) ?([hdw]?)", text.strip().lower())):
        raise ArgumentTypeError(f"{text!r} should be a whole number of hours, days or weeks, such as 12h, 30d or 8w")
    return timedelta(**{UNITS[age[2]]: int(age[1])})
