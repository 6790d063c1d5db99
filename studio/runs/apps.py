from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate

from studio import write_queue
from studio.ladders.signals import ladder_renamed
from studio.runs.search.triggers import create_triggers, drop_triggers


class RunsConfig(AppConfig):
    name = "studio.runs"

    def ready(self) -> None:
        from studio.runs import renames

        connection_created.connect(write_queue.install)
        ladder_renamed.connect(renames.move_runs)
        pre_migrate.connect(drop_triggers, self)
        post_migrate.connect(create_triggers, self)
