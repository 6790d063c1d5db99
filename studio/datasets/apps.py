from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "studio.datasets"

    def ready(self) -> None:
        from studio.datasets.blocks import stored_bytes
        from studio.runs.storage.usage import OTHER_USAGE

        OTHER_USAGE.append(stored_bytes)
