from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import DatabaseError, Error, connection
from django.db.migrations.executor import MigrationExecutor

from studio import disk, home, outages
from studio.refusals import Refusal

MIGRATION_LOCK = int.from_bytes(b"ladder")


class StudioCommand(BaseCommand):
    """The base of the studio's commands: the database is ready, and a refusal is a plain message and exit code 2."""

    requires_system_checks: list[str] = []  # They import every page, which would slow down short commands.
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }
    needs_database = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_database:
                prepare_database()
            return super().execute(*args, **options)
        except Refusal as refusal:
            self.stderr.write(refusal.detail)
            raise SystemExit(2) from None
        except Error as error:
            if not (cause := outages.cause(error)):
                raise
            self.stderr.write(f"{cause} ({error})")
            raise SystemExit(2) from None


def prepare_database() -> None:
    """Create and migrate the database if it needs it. Of two processes that start at once, the second waits."""
    try:
        disk.with_reserve(_migrate)
        disk.keep_reserve()
    except DatabaseError as error:
        hint = "DATABASE_URL and that the server is up" if connection.vendor == "postgresql" else "the file"
        hint += " and that its disk has some free space" if disk.is_full(error) else ""
        raise Refusal(f"Cannot open the database {connection.settings_dict['NAME']}. Check {hint}.\n{error}") from error


def _migrate() -> None:
    with home.locked(settings.HOME), _locked_across_machines():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            disk.make_shrinkable()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _locked_across_machines() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
