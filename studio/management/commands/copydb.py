from typing import Any

from django.conf import settings

from studio.command import StudioCommand
from studio.postgresql.copying import copy_home_database


class Command(StudioCommand):
    help = "Copy the SQLite database in STUDIO_HOME into the empty PostgreSQL database at DATABASE_URL."

    def handle(self, **options: Any) -> None:
        rows = copy_home_database()
        self.stdout.write(
            f"Copied {rows:,} rows. The SQLite file is unchanged, and is not used while DATABASE_URL is set.\n"
            f"Other machines need this one's secret key, from {settings.HOME / 'secret-key'}, as STUDIO_SECRET_KEY."
        )
