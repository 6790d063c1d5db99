from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from studio.manual.pages import DOCS, contents, render_page


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "manual/index.html", {"contents": contents()})


@require_safe
def page(request: HttpRequest, page: str) -> HttpResponse:
    if page not in {path.stem for path in DOCS.glob("*.md")}:
        raise Http404("The manual has no such page.")
    return render(request, "manual/page.html", {"contents": contents(), "page": render_page(page)})


@require_safe
def image(request: HttpRequest, image: str) -> HttpResponse:
    for path in DOCS.glob("images/*.png"):
        if path.stem == image:
            return HttpResponse(path.read_bytes(), content_type="image/png")
    raise Http404("The manual has no such image.")
