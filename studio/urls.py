from django.urls import include, path
from django.views.generic import RedirectView

from studio.api import api
from studio.server.health import health
from studio.web import errors

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="ladders:library"), name="home"),
    path("healthz", health, name="health"),
    path("api/", api.urls),
    path("", include("studio.accounts.urls")),
    path("", include("studio.providers.urls")),
    path("", include("studio.tools.urls")),
    path("", include("studio.ladders.urls")),
    path("", include("studio.slates.urls")),
    path("", include("studio.datasets.urls")),
    path("", include("studio.experiments.urls")),
    path("", include("studio.playground.urls")),
    path("", include("studio.costs.urls")),
    path("", include("studio.traces.urls")),
    path("", include("studio.runs.urls")),
    path("", include("studio.inbox.urls")),
    path("", include("studio.manual.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
