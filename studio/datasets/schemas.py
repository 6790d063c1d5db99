from datetime import datetime
from typing import Any, Self

from pydantic import Field

from runtime.wire import StrictWire, Wire
from studio.datasets.models import DatasetVersion

AnyCase = dict[str, Any]


class DatasetSummary(Wire):
    name: str
    version: int
    columns: list[str]
    cases: int = Field(description="How many there are.")

    @classmethod
    def of(cls, version: DatasetVersion) -> Self:
        return cls(name=version.name, version=version.number, columns=version.columns, cases=version.size)


class DatasetList(Wire):
    datasets: list[DatasetSummary]
    more: bool


class DatasetChange(Wire):
    version: int
    cases: int
    note: str
    created_at: datetime


class DatasetHistory(Wire):
    versions: list[DatasetChange]
    more: bool


class CaseList(Wire):
    cases: list[AnyCase]
    more: bool


class DatasetPreview(Wire):
    columns: list[str]
    cases: int = Field(description="How many there are.")
    first_cases: list[AnyCase]
    note: str


class NewCases(StrictWire):
    cases: list[AnyCase] = Field(min_length=1)
    base_version: int | None = None


class CaseEdit(StrictWire):
    values: AnyCase = Field(description="The columns to change.")
    base_version: int = Field(ge=1)
