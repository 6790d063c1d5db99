"""Moving a studio from SQLite to PostgreSQL: every table, a page at a time, in one transaction."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from studio.accounts.models import User
from studio.providers.models import StoredProvider
from studio.refusals import Conflict, Refusal
from studio.runs.driving.heartbeats import is_alive_here
from studio.runs.models import Heartbeat

HOME = "home"
PAGE = 100
"""A row may hold megabytes."""


def copy_home_database() -> int:
    """Gives the number of rows. Nothing is copied unless everything is."""
    if connection.vendor != "postgresql":
        raise Refusal("Set DATABASE_URL to the PostgreSQL database to copy into.")
    models = [model for model in apps.get_models(include_auto_created=True) if model._meta.managed]
    try:
        with _home_database(), transaction.atomic():
            _check_both_are_ready()
            # Migrating has filled Django's own tables, perhaps under other ids.
            _execute(connection.ops.sql_flush(no_style(), [model._meta.db_table for model in models]))
            rows = sum(map(_copy, models))
            _execute(connection.ops.sequence_reset_sql(no_style(), models))
            _check_keys_can_be_read()
    except DatabaseError as error:
        raise Refusal(f"Nothing was copied: {error}") from error
    _execute(["ANALYZE"])
    return rows


@contextmanager
def _home_database() -> Iterator[None]:
    """Makes the alias usable, with its write lock held so that all tables are read as of one moment."""
    if not (settings.HOME / "studio.sqlite3").exists():
        raise Refusal(f"There is no SQLite database in {settings.HOME}. Set STUDIO_HOME to the home to copy from.")
    connections.settings[HOME] = connections.configure_settings({"default": settings.HOME_DATABASE})["default"]
    with closing(connections[HOME]), transaction.atomic(HOME):
        yield


def _check_both_are_ready() -> None:
    if User.objects.exists():
        raise Conflict("The PostgreSQL database already holds a studio. Point DATABASE_URL at an empty one.")
    needed = {key for key in MigrationRecorder(connection).applied_migrations() if key[0] != "procrastinate"}
    if needed != MigrationRecorder(connections[HOME]).applied_migrations().keys():
        raise Conflict(
            "The SQLite database is from another version of the studio. Run `ladder-studio migrate` without "
            "DATABASE_URL, then try again."
        )
    if any(map(is_alive_here, Heartbeat.objects.using(HOME).values_list("driver", flat=True))):
        raise Conflict("A server or a `run` command is still using this home. Stop it, then try again.")


def _check_keys_can_be_read() -> None:
    if lost := [provider.name for provider in StoredProvider.objects.all() if provider.config().api_key is None]:
        raise Conflict(
            f"The API key of {', '.join(lost)} was stored under another secret key, so nothing was copied. Set "
            "STUDIO_SECRET_KEY as it was for this home (unset, if it was), or remove that provider first."
        )


def _copy(model: type[Model]) -> int:
    fields, quote = model._meta.local_concrete_fields, connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    rows = model._base_manager.using(HOME).order_by().values_list(*(field.attname for field in fields))
    with connection.wrap_database_errors, connection.cursor() as cursor:
        with cursor.copy(f"COPY {quote(model._meta.db_table)} ({columns}) FROM STDIN") as copy:
            for row in rows.iterator(PAGE):
                copy.write_row([f.get_db_prep_save(value, connection) for f, value in zip(fields, row, strict=True)])
        return int(cursor.rowcount)


def _execute(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
