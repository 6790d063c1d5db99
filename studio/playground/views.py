"""The playground's page. Its script opens the playground through the API, so that a GET makes nothing."""

from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from studio.accounts.authentication import SignedInRequest
from studio.playground.inputs import find_playground
from studio.runs.access import readable_run


@require_safe
def playground_page(request: SignedInRequest, id: str) -> HttpResponse:
    return render(request, "playground/playground.html", {"run": readable_run(request.user, id)})


@require_safe
def redirect_to_page(request: SignedInRequest, id: str) -> HttpResponse:
    playground = find_playground(request.user, id)
    query = urlencode({"at": playground.at, "node": playground.node})
    return redirect(f"{reverse('playground:page', args=[playground.run_id])}?{query}")
