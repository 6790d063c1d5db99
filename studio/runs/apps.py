from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from studio.runs.search.triggers import create_triggers, drop_triggers


class RunsConfig(AppConfig):
    name = "studio.runs"

    def ready(self) -> None:
        pre_migrate.connect(drop_triggers, self)
        post_migrate.connect(create_triggers, self)
