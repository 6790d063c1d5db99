from django.apps import AppConfig
from django.core import checks


class ProvidersConfig(AppConfig):
    name = "studio.providers"

    def ready(self) -> None:
        from studio.providers.environment import check_environment

        checks.register(check_environment, "providers")
