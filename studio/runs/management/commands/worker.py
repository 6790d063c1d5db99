from typing import Any

import uvloop
from django.conf import settings
from django.db import connection

from studio.command import StudioCommand
from studio.refusals import Refusal
from studio.runs.driving.garbage import tune_collector


class Command(StudioCommand):
    help = "Drive runs for a studio that has STUDIO_RUNNER=workers."

    def handle(self, **options: Any) -> None:
        if settings.RUNNER != "workers":
            raise Refusal(
                "`serve` drives the runs itself unless STUDIO_RUNNER=workers. To use workers, set that and "
                "DATABASE_URL for every process of the studio."
            )
        from studio.runs.driving.worker import work  # Procrastinate is an extra.

        self.check(tags=["providers", "tools"])
        self.stdout.write("This worker is taking runs. Ctrl-C stops it, and hands them to the others.")
        self.stdout.flush()
        connection.close()  # This thread has no more use for it, and the pool has.
        tune_collector()
        uvloop.run(work())
