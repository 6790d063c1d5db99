from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from studio.accounts.authentication import SignedInRequest
from studio.runs.access import readable_run
from studio.runs.models import ImportedFrom
from studio.runs.schemas import RunOut


@require_safe
def run_page(request: SignedInRequest, id: str) -> HttpResponse:
    run = readable_run(request.user, id)
    if run.id != id:
        return redirect(run)
    context = {
        "run": RunOut.of(run, request.user).model_dump(mode="json"),
        "metadata": sorted(run.metadata.items()),
        "from_export": run.imported_from == ImportedFrom.EXPORT,
    }
    return render(request, "runs/run.html", context)
