from django.apps import AppConfig

from studio.runs.driving.jobs import JOBS, Job


class InboxConfig(AppConfig):
    name = "studio.inbox"

    def ready(self) -> None:
        JOBS.append(Job("studio.inbox.timeouts.time_out_requests", seconds=1))
