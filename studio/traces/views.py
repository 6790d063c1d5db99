from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe


@require_safe
def import_page(request: HttpRequest) -> HttpResponse:
    """The page sends its files to the API, one at a time."""
    return render(request, "traces/import.html", {"largest": settings.DATA_UPLOAD_MAX_MEMORY_SIZE})
