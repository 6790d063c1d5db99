from django.apps import AppConfig
from django.db.models.signals import post_delete

from studio.runs.signals import driver_started, run_ended


class TracesConfig(AppConfig):
    name = "studio.traces"

    def ready(self) -> None:
        from studio.traces import files
        from studio.traces.models import TraceFile

        run_ended.connect(files.on_run_ended)
        driver_started.connect(files.on_driver_started)
        post_delete.connect(files.on_trace_file_deleted, TraceFile)
