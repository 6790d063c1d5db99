from pathlib import Path
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, Count, F, Q, When
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from runtime.ladder import MAX_SOURCE_BYTES, LadderId, read_ladder
from studio.accounts.authentication import SignedInRequest
from studio.diffs.lines import line_diff
from studio.ladders import gallery, labels, library
from studio.ladders.files import is_text
from studio.ladders.forms import NameForm, RenameForm
from studio.ladders.handoffs import reachable_versions, sharing_warnings
from studio.ladders.models import LadderVersion
from studio.ladders.run_form import RunForm
from studio.ladders.snippets import openai_snippets
from studio.providers.catalog import catalog
from studio.refusals import Conflict, Forbidden, Invalid, NotFound
from studio.web.concurrency import limited_per_user

STARTER = Path(__file__).parent / "starter.yaml"
LADDERS_PER_PAGE = 50
VERSIONS_PER_PAGE = 20
EXPERIMENTS_SHOWN = 50
REFUSED_UPLOAD = "refused_upload"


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
    shown = {"shownId": context["shown_id"], "latest": context["latest"]}
    context["page_data"] = _page_data(request, version) | shown
    return render(request, "ladders/ladder.html", context)


@require_safe
@limited_per_user
def show_call(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = library.find_version(request.user, ladder_id)
    context = header_context(request, version)
    if label := LadderId.parse(ladder_id).label:
        context |= {"label": label, "shown_id": f"{version.ladder}@{label}"}
    base_url = request.build_absolute_uri(f"{reverse('home')}v1")
    form = RunForm.of(version.program.ladder)
    question = (gallery.question_for(version.title) or "Your question") if form.asks_question else "Run the ladder."
    asks = any(each.program.ladder.ask_steps for each in reachable_versions(request.user, version))
    snippets = openai_snippets(base_url, context["shown_id"], question, form.example_inputs, stream=asks)
    context |= {"base_url": base_url, "snippets": snippets, "asks": asks, "labels": labels.labels_of(version.ladder)}
    return render(request, "ladders/call.html", context)


@require_safe
@limited_per_user
def edit(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = library.find_version(request.user, ladder_id)
    context = header_context(request, version)
    context["editable"] = context["is_owner"] and context["is_latest"]
    context["page_data"] = _page_data(request, version) | {"uploaded": _take_refused_upload(request, version.ladder.pk)}
    return render(request, "ladders/editor.html", context)


@require_safe
def new(request: SignedInRequest) -> HttpResponse:
    page_data = {
        "user": request.user.username,
        "defaultModel": catalog().default,
        "id": None,
        "serial": None,
        "version": 0,
        "name": library.unused_name(request.user, "my-ladder"),
        "source": STARTER.read_text(encoding="utf-8"),
        "uploaded": _take_refused_upload(request, None),
    }
    return render(request, "ladders/editor.html", {"editable": True, "page_data": page_data})


@require_POST
@limited_per_user
def upload(request: SignedInRequest) -> HttpResponse:
    """Save the file as a new ladder. If it cannot be saved as it is, it opens in the editor as a draft."""
    if not (file := _read_upload(request)):
        return redirect("ladders:library")
    name = library.name_from(Path(file.name).stem)
    try:
        version = library.save_ladder(request.user, name, file.source, base=0)
    except (Invalid, Conflict) as refusal:
        hint = " Or open that ladder, and choose More, Upload a new version." if isinstance(refusal, Conflict) else ""
        messages.warning(request, f"{file.name} is not saved yet. {refusal.detail}{hint}")
        request.session[REFUSED_UPLOAD] = {"serial": None, "name": name, "source": file.source}
        return redirect("ladders:new")
    messages.success(request, f"Saved {file.name} as {version.ladder}.")
    return redirect(version.ladder)


@require_POST
@limited_per_user
def upload_version(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    ladder = _own_version(request, ladder_id).ladder
    latest = ladder.versions.latest("number")
    if not (file := _read_upload(request)):
        return redirect(ladder)
    try:
        version = library.save_ladder(request.user, ladder.name, file.source)
    except Invalid as refusal:
        messages.warning(request, f"{file.name} is not saved yet. {refusal.detail}")
        request.session[REFUSED_UPLOAD] = {"serial": ladder.pk, "name": ladder.name, "source": file.source}
        return redirect("ladders:edit", ladder.ladder_id)
    if version == latest:
        messages.info(request, f"{file.name} has the same text as version {version.number}, the latest.")
    else:
        messages.success(request, f"Saved {file.name} as version {version.number}.")
    return redirect("ladders:versions", ladder.ladder_id)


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
    own_variants = Q(variants__experiment__user=request.user, variants__experiment__playground_id="")
    listed = versions.annotate(experiment_count=Count("variants__experiment", filter=own_variants, distinct=True))
    listed = listed.order_by("-number").prefetch_related("labels")
    page = Paginator(listed, VERSIONS_PER_PAGE).get_page(request.GET.get("page", own_page))
    # A row for each experiment and version, the shown version's first.
    experiments = (
        request.user.experiments.filter(variants__version__in=[version, *page], playground_id="")
        .annotate(number=F("variants__version__number"))
        .only("name", "status", "created_at", "user")
        .order_by(Case(When(number=version.number, then=0), default=1), "-number", "-created_at")
    )
    context |= {
        "versions": page,
        "labels": labels.labels_of(version.ladder),
        "experiments": experiments.distinct()[:EXPERIMENTS_SHOWN],
        "other": other,
        "other_numbers": versions.exclude(number=version.number).values_list("number", flat=True),
        "diff": line_diff(other.source, version.source) if other else None,
    }
    return render(request, "ladders/versions.html", context)


@require_POST
def move_label(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = _own_version(request, ladder_id)
    label = labels.move_label(request.user, version.ladder, request.POST.get("label", "").strip(), version.number)
    messages.success(request, f"{label} now points at version {version.number}.")
    return redirect("ladders:versions", version.version_id)


@require_POST
def remove_label(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = _own_version(request, ladder_id)
    label = labels.find_label(version.ladder, request.POST.get("label", ""))
    label.delete()
    messages.success(request, f"Removed {label}, which pointed at version {label.version.number}.")
    return redirect("ladders:versions", version.version_id)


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


@require_http_methods(["GET", "HEAD", "POST"])
@limited_per_user
def duplicate(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    original = _shown_version(request, ladder_id)
    suggested = {"name": library.unused_name(request.user, original.ladder.name)}
    form = NameForm(suggested | request.POST.dict() if request.method == "POST" else None, initial=suggested)
    if form.is_valid():
        try:
            copy = library.duplicate(request.user, original, form.cleaned_data["name"])
        except (Invalid, Conflict) as refusal:
            form.add_error("name", refusal.detail)
        else:
            messages.success(request, f"{copy.ladder} is your own copy of {original}.")
            return redirect("ladders:edit", copy.ladder.ladder_id)
    return render(request, "ladders/duplicate.html", header_context(request, original) | {"form": form})


@require_http_methods(["GET", "HEAD", "POST"])
def rename(request: SignedInRequest, ladder_id: str) -> HttpResponse:
    version = _own_version(request, ladder_id)
    ladder = version.ladder
    form = RenameForm(request.POST if request.method == "POST" else None, initial={"name": ladder.name})
    if form.is_valid():
        try:
            library.rename_ladder(ladder, **form.cleaned_data)
        except (Invalid, Conflict) as refusal:
            form.add_error("name", refusal.detail)
        else:
            messages.success(request, f"This ladder is now {ladder}.")
            return redirect(ladder)
    return render(request, "ladders/rename.html", header_context(request, version) | {"form": form})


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


def _shown_version(request: SignedInRequest, ladder_id: str) -> LadderVersion:
    """A form that was opened on one ladder never acts on another that has taken its id since."""
    version = library.find_version(request.user, ladder_id)
    if request.POST.get("serial") not in (None, str(version.ladder.pk)):
        raise Conflict(f"Nothing was changed: {version.ladder} is now another ladder than the one on your page.")
    return version


def _own_version(request: SignedInRequest, ladder_id: str) -> LadderVersion:
    version = _shown_version(request, ladder_id)
    if version.ladder.owner != request.user:
        raise Forbidden(f"Only its owner can change {version.ladder}. Duplicate it to get a copy of your own.")
    return version


def header_context(request: SignedInRequest, version: LadderVersion) -> dict[str, Any]:
    """The context of the header and tabs that a ladder's pages share."""
    latest = version.ladder.versions.values_list("number", flat=True)[0]
    is_owner = version.ladder.owner == request.user
    return {
        "version": version,
        "ladder": version.ladder,
        "latest": latest,
        "is_latest": version.number == latest,
        "is_owner": is_owner,
        "sharing_warnings": sharing_warnings(version) if is_owner else [],
        "shown_id": version.ladder.ladder_id if version.number == latest else version.version_id,
    }


def _page_data(request: SignedInRequest, version: LadderVersion) -> dict[str, Any]:
    return {
        "user": request.user.username,
        "defaultModel": catalog().default,
        "id": version.ladder.ladder_id,
        "serial": version.ladder.pk,
        "name": version.ladder.name,
        "version": version.number,
        "source": version.source,
        "ladder": version.program.ladder.model_dump(mode="json"),
        "form": RunForm.of(version.program.ladder).model_dump(mode="json", by_alias=True),
        "question": gallery.question_for(version.title),
    }


def _take_refused_upload(request: SignedInRequest, serial: int | None) -> dict[str, str] | None:
    """The file that an upload has just sent to this ladder's editor. It is handed over once."""
    file = request.session.get(REFUSED_UPLOAD)
    if not file or file["serial"] != serial:
        return None
    del request.session[REFUSED_UPLOAD]
    return {"name": file["name"], "source": file["source"]}


class Upload(NamedTuple):
    name: str
    source: str


def _read_upload(request: SignedInRequest) -> Upload | None:
    """None, with a message for the next page, if the file is not text that an editor could show."""
    if not (file := request.FILES.get("file")):
        raise Invalid("Choose a ladder file to upload.")
    content = file.read(MAX_SOURCE_BYTES + 1)
    if len(content) > MAX_SOURCE_BYTES or not is_text(content):
        messages.error(request, f"{file.name}: {read_ladder(content).errors[0].message}")
        return None
    return Upload(file.name or "", content.decode("utf-8-sig"))
