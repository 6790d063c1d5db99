"""A page takes the same query as its API route."""

from typing import TypeVar

from django.http import HttpRequest
from pydantic import BaseModel, ValidationError

from studio.inputs import describe_faults
from studio.refusals import Invalid

Query = TypeVar("Query", bound=BaseModel)


def read_query(request: HttpRequest, shape: type[Query]) -> Query:
    """A form sends its empty fields too. They count as absent."""
    try:
        return shape.model_validate({name: value for name, value in request.GET.dict().items() if value})
    except ValidationError as error:
        raise Invalid(describe_faults(error.errors())) from None
