from pathlib import Path
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from runtime.ladder import MAX_SOURCE_BYTES, read_ladder
from studio.accounts.authentication import SignedInRequest
from studio.diffs.lines import line_diff
from studio.ladders import gallery, library
from studio.ladders.models import LadderVersion
from studio.providers.catalog import catalog
from studio.refusals import Conflict, Forbidden, Invalid, NotFound
from studio.web.concurrency import limited_per_user

STARTER = Path(__file__).parent / "starter.yaml"
LADDERS_PER_PAGE = 50
VERSIONS_PER_PAGE = 20


@require_safe
def show_library(request: SignedInRequest) -> HttpResponse:
    search = request.GET.get("q", "").replace("\0", "").strip()
    versions = library.latest_versions(request.user).exclude(ladder__from_example=True, ladder__shared=False)
    found = versions.filter(
        Q(title__icontains=search) | Q(description__icontains=search) | Q(ladder__name__icontains=search)
    )
    own, shared = found.filter(ladder__owner=request.user), found.exclude(ladder__owner=request.user)
    context = {
        "search": search,
        "first_visit": not search and not own.exists(),
        "searchable": versions.exists(),
        "own": Paginator(own, LADDERS_PER_PAGE).get_page(request.GET.get("page")),
        "shared": Paginator(shared, LADDERS_PER_PAGE).get_page(request.GET.get("shared_page")),
        "examples": [example for example in gallery.examples().values() if example.mentions(search)],
    }
    return render(request, "ladders/library.html", context)


@require_POST
def open_example(request: SignedInRequest, name: str) -> HttpResponse:
    if not (example := gallery.examples().get(name)):
        raise NotFound("There is no example of that name.")
    library.install_examples(request.user)
    return redirect(library.copy_example(request.user, example))


@require_safe
@limited_per_user
def show_ladder(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = library.find_version(request.user, ladder_id)
    context = header_context(request, version)
    context["page_data"] = _page_data(request, version) | {"shownId": context["shown_id"]}
    return render(request, "ladders/ladder.html", context)


@require_safe
@never_cache  # Or Back, after a save and a run, would show the text from before the save.
@limited_per_user
def edit(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = library.find_version(request.user, ladder_id)
    context = header_context(request, version)
    context["editable"] = context["is_owner"] and context["is_latest"]
    context["page_data"] = _page_data(request, version) | {"name": version.ladder.name, "source": version.source}
    return render(request, "ladders/editor.html", context)


@require_safe
@never_cache
def new(request: SignedInRequest) -> HttpResponse:
    return _new_ladder_editor(request)


@require_POST
@limited_per_user
def upload(request: SignedInRequest) -> HttpResponse:
    """Save the file as a new ladder. If it cannot be saved as it is, it opens in the editor as a draft."""
    if not (file := request.FILES.get("file")):
        raise Invalid("Choose a ladder file to upload.")
    content = file.read(MAX_SOURCE_BYTES + 1)
    if len(content) > MAX_SOURCE_BYTES or not _is_text(content):
        messages.error(request, f"{file.name}: {read_ladder(content).errors[0].message}")
        return redirect("ladders:library")
    name, source = library.name_from(Path(file.name or "").stem), content.decode("utf-8-sig")
    try:
        version = library.save_ladder(request.user, name, source, base=0)
    except (Invalid, Conflict) as refusal:
        messages.warning(request, f"{file.name} is not saved yet. {refusal.detail}")
        return _new_ladder_editor(request, uploaded={"name": name, "source": source})
    messages.success(request, f"Saved {file.name} as {version.ladder}.")
    return redirect(version.ladder)


@require_safe
def download(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = library.find_version(request.user, ladder_id)
    disposition = content_disposition_header(True, f"{version.ladder.name}.yaml")
    return HttpResponse(version.source, "application/yaml; charset=utf-8", headers={"Content-Disposition": disposition})


@require_safe
@limited_per_user
def show_versions(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = library.find_version(request.user, ladder_id)
    versions = version.ladder.versions.defer("source", "parsed")
    against = request.GET.get("against", "")
    if against:
        other: LadderVersion | None = library.find_version(request.user, f"{version.ladder}@v{against}")
    else:
        other = versions.filter(number__lt=version.number).first()
    context = header_context(request, version)
    own_page = (context["latest"] - version.number) // VERSIONS_PER_PAGE + 1
    context |= {
        "versions": Paginator(versions, VERSIONS_PER_PAGE).get_page(request.GET.get("page", own_page)),
        "other": other,
        "other_numbers": versions.exclude(number=version.number).values_list("number", flat=True),
        "diff": line_diff(other.source, version.source) if other else None,
    }
    return render(request, "ladders/versions.html", context)


@require_POST
@limited_per_user
def compare_draft(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    """What saving the editor's text would change in the latest version."""
    version = library.find_version(request.user, ladder_id)
    library.check_size(draft := request.POST.get("source", ""))
    diff = line_diff(version.source, draft)
    return render(request, "ladders/_diff.html", {"diff": diff, "label": "Changes in your draft"})


@require_POST
@limited_per_user
def restore(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    old = _own_version(request, ladder_id)
    version = library.save_ladder(request.user, old.ladder.name, old.source)
    messages.success(request, f"Version {version.number}, the latest, has the text of version {old.number}.")
    return redirect("ladders:versions", version.ladder.ladder_id)


@require_POST
@limited_per_user
def duplicate(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    original = library.find_version(request.user, ladder_id)
    copy = library.save_copy(request.user, original.ladder.name, original.source)
    messages.success(request, f"{copy.ladder} is your own copy of {original}.")
    return redirect("ladders:edit", copy.ladder.ladder_id)


@require_POST
def share(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    ladder = _own_version(request, ladder_id).ladder
    library.share_ladder(ladder, request.POST.get("shared") == "yes")
    messages.success(
        request,
        f"Everyone signed in can now read and run {ladder}, each with slates of their own."
        if ladder.shared
        else f"{ladder} is private again.",
    )
    return redirect(ladder)


@require_POST
def delete(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    ladder = _own_version(request, ladder_id).ladder
    ladder.delete()
    messages.success(request, f"Deleted {ladder}. Its runs are still under Runs.")
    return redirect("ladders:library")


def _own_version(request: SignedInRequest, ladder_id: str) -> LadderVersion:
    version = library.find_version(request.user, ladder_id)
    if version.ladder.owner != request.user:
        raise Forbidden(f"Only its owner can change {version.ladder}. Duplicate it to get a copy of your own.")
    return version


def header_context(request: SignedInRequest, version: LadderVersion) -> dict[str, Any]:
    """The context of the header and tabs that a ladder's pages share."""
    latest = version.ladder.versions.values_list("number", flat=True)[0]
    return {
        "version": version,
        "ladder": version.ladder,
        "latest": latest,
        "is_latest": version.number == latest,
        "is_owner": version.ladder.owner == request.user,
        "shown_id": version.ladder.ladder_id if version.number == latest else version.version_id,
    }


def _page_data(request: SignedInRequest, version: LadderVersion) -> dict[str, Any]:
    return {
        "user": request.user.username,
        "defaultModel": catalog().default,
        "id": version.ladder.ladder_id,
        "version": version.number,
        "ladder": version.program.ladder.model_dump(mode="json"),
        "question": gallery.question_for(version.title),
    }


def _new_ladder_editor(request: SignedInRequest, uploaded: dict[str, str] | None = None) -> HttpResponse:
    page_data = {
        "user": request.user.username,
        "defaultModel": catalog().default,
        "id": None,
        "version": 0,
        "name": library.unused_name(request.user, "my-ladder"),
        "source": STARTER.read_text(encoding="utf-8"),
        "uploaded": uploaded,
    }
    return render(request, "ladders/editor.html", {"editable": True, "page_data": page_data})


def _is_text(content: bytes) -> bool:
    try:
        return "\0" not in content.decode()
    except UnicodeDecodeError:
        return False
