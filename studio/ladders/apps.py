from django.apps import AppConfig
from django.urls import register_converter
from django.urls.converters import StringConverter


class LadderIdConverter(StringConverter):
    """`@alice/helper`, `@alice/helper@v3` or `local/helper`, as two segments of a path."""

    regex = "(?:@[^/]+|local)/[^/]+"


class LaddersConfig(AppConfig):
    name = "studio.ladders"

    def ready(self) -> None:
        register_converter(LadderIdConverter, "ladder")
