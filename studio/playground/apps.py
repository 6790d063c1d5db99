from django.apps import AppConfig

from studio.runs.driving.jobs import JOBS, Job


class PlaygroundConfig(AppConfig):
    name = "studio.playground"

    def ready(self) -> None:
        JOBS.append(Job("studio.playground.cleanup.clean_up", seconds=5, in_commands=False))
