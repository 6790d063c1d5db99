"""The JSON API at /api. Each app adds a router, whose handlers find the caller in `request.user`."""

from decimal import Decimal
from typing import Any

from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from ninja.responses import NinjaJSONEncoder

from studio import outages
from studio.accounts.authentication import BearerKey, BrowserSession
from studio.refusals import Invalid, NotFound, Refusal
from studio.web.errors import SIGNED_OUT
from studio.web.inputs import describe_errors, read_json_object


class StorableJson(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return read_json_object(request.body)


class MoneyAsNumbers(NinjaJSONEncoder):
    def default(self, o: Any) -> Any:
        return float(o) if isinstance(o, Decimal) else super().default(o)


class Renderer(JSONRenderer):
    encoder_class = MoneyAsNumbers


api = NinjaAPI(
    title="Ladder Studio API",
    version="1",
    description="Send `Authorization: Bearer KEY`; create keys under Settings. An error's `detail` says what to do.",
    urls_namespace="api",
    auth=[BearerKey(), BrowserSession()],
    parser=StorableJson(),
    renderer=Renderer(),
    docs=Swagger(settings={"validatorUrl": None, "defaultModelsExpandDepth": 0}),
)
api.add_router("", "studio.accounts.api.router")
api.add_router("", "studio.ladders.api.router")
api.add_router("", "studio.slates.api.router")
api.add_router("", "studio.datasets.api.router")
api.add_router("", "studio.costs.api.router")
api.add_router("", "studio.traces.api.router")
api.add_router("", "studio.experiments.api.router")
api.add_router("", "studio.playground.api.router")
api.add_router("", "studio.inbox.api.router")
api.add_router("", "studio.runs.api.router")
api.add_router("", "studio.runs.comparison.api.router")
api.add_router("", "studio.runs.save_step.api.router")


@api.exception_handler(Refusal)
def handle_refusal(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return api.create_response(request, {"detail": refusal.detail, **refusal.extra}, status=refusal.status)


@api.exception_handler(ValidationError)
def handle_validation_error(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # Ninja starts a location with its source, and in a body goes on to the handler's own name for it.
    errors = [item | {"loc": item["loc"][2 if item["loc"][0] == "body" else 1 :]} for item in error.errors]
    return handle_refusal(request, Invalid(describe_errors(errors)))


@api.exception_handler(AuthenticationError)
def handle_unauthenticated(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    if "Authorization" in request.headers:
        detail = (
            "This API key is unknown or revoked. "
            "Make a new one under Settings, or with `ladder-studio apikey create USER`."
        )
    elif "X-CSRFToken" in request.headers:
        detail = SIGNED_OUT
    else:
        detail = "You are not signed in. Sign in, or send an API key as `Authorization: Bearer KEY`."
    response = api.create_response(request, {"detail": detail}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(HttpError)
def handle_http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    if isinstance(error.__cause__, Refusal):  # Ninja wraps whatever the parser raises.
        return handle_refusal(request, error.__cause__)
    return api.create_response(request, {"detail": error.message}, status=error.status_code)


@api.exception_handler(OperationalError)
def handle_database_outage(request: HttpRequest, error: OperationalError) -> HttpResponse:
    if detail := outages.refusal_detail(error):
        return api.create_response(request, {"detail": detail}, status=503)
    raise error


@api.exception_handler(Http404)
def handle_not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return handle_refusal(request, NotFound("There is nothing at this address, or it belongs to someone else."))
