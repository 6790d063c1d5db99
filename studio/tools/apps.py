from django.apps import AppConfig
from django.core import checks


class ToolsConfig(AppConfig):
    name = "studio.tools"

    def ready(self) -> None:
        from studio.tools.config_file import check_config_file

        checks.register(check_config_file, "tools")
