from typing import Any

http_urlpatterns: list[Any] = []
