from django.urls import include, path
from django.views.generic import RedirectView

from studio import views
from studio.api import api

urlpatterns = [
    path("", RedirectView.as_view(url="/ladders"), name="home"),
    path("healthz", views.health, name="health"),
    path("api/", api.urls),
    path("", include("studio.accounts.urls")),
    path("", include("studio.providers.urls")),
    path("", include("studio.ladders.urls")),
    path("", include("studio.slates.urls")),
    path("", include("studio.costs.urls")),
    path("", include("studio.traces.urls")),
    path("", include("studio.runs.urls")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
