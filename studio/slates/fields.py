import json
from typing import TYPE_CHECKING, Any

from django.db import models

if TYPE_CHECKING:
    _TextField = models.TextField[Any, Any]
else:
    _TextField = models.TextField


class JsonTextField(_TextField):
    """Any JSON value, exactly as given. PostgreSQL's own types would reorder an object's keys and refuse a NUL."""

    def get_prep_value(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def from_db_value(self, value: str, *_: object) -> Any:
        return json.loads(value)

    def to_python(self, value: Any) -> Any:
        return value
