from django.apps import AppConfig

from studio.runs.driving.jobs import JOBS, Job


class ExperimentsConfig(AppConfig):
    name = "studio.experiments"

    def ready(self) -> None:
        JOBS.append(Job("studio.experiments.scheduler.schedule_all", seconds=1, in_commands=False))
