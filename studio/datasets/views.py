import re
from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from runtime.experiments.tables import EXTENSIONS, Case
from runtime.wire import as_text
from studio.accounts.authentication import SignedInRequest
from studio.datasets import editing, files, from_runs, library
from studio.datasets.forms import NAME_HELP, AddRunsForm, BaseVersionForm, CaseForm
from studio.datasets.models import DatasetVersion
from studio.refusals import Conflict, Invalid, Refusal

PER_PAGE = 50
PREVIEWED_CASES = 10
CELL_CHARACTERS = 300

page_with_form = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
def show_datasets(request: SignedInRequest) -> HttpResponse:
    page = Paginator(library.latest_versions(request.user), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "datasets/list.html", {"page": page})


@require_safe
def show_dataset(request: SignedInRequest, name: str) -> HttpResponse:
    version = library.find_dataset(request.user, name)
    page = Paginator(range(version.size), PER_PAGE).get_page(request.GET.get("page"))
    rows = _rows(version.cases(page.start_index() - 1, PER_PAGE), page.start_index())
    return render(request, "datasets/dataset.html", _header(request, version) | {"page": page, "rows": rows})


@require_safe
def show_versions(request: SignedInRequest, name: str) -> HttpResponse:
    version = library.find_dataset(request.user, name)
    versions = DatasetVersion.objects.filter(dataset=version.dataset_id)
    page = Paginator(versions, PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "datasets/versions.html", _header(request, version) | {"page": page})


@page_with_form
def upload(request: SignedInRequest, name: str | None = None) -> HttpResponse:
    """A new dataset, or with `name` a new version of that one."""
    latest = library.find_dataset(request.user, name) if name else None
    if request.method != "POST":
        context = {"version": latest, "accept": ",".join(EXTENSIONS), "largest": settings.DATA_UPLOAD_MAX_MEMORY_SIZE}
        return render(request, "datasets/upload.html", context)
    name, base = (latest.name, _base(request)) if latest else (request.POST.get("name", "").strip(), 0)
    version = files.save_file(request.user, name, *_uploaded(request), base)
    if version == latest:
        messages.info(request, "The file holds the same table as the latest version, so no version was made.")
    else:
        messages.success(request, f"Saved {version}.")
    return redirect("datasets:dataset", name)


@require_POST
def preview(request: SignedInRequest) -> HttpResponse:
    """The part of the upload form that appears once a file is chosen."""
    data, filename = _uploaded(request)
    try:
        table = files.read_file(request.user, data, filename)
    except Refusal as refusal:
        return render(request, "datasets/_preview.html", {"error": refusal.detail})
    context = {
        "table": table,
        "rows": _rows(table.cases[:PREVIEWED_CASES], 1),
        "is_new": "base" not in request.POST,
        "name": re.sub(r"[^A-Za-z0-9_.]+", "-", PurePath(filename).stem).strip("-_.")[:100],
        "name_help": NAME_HELP,
    }
    return render(request, "datasets/_preview.html", context)


@require_POST
def delete(request: SignedInRequest, name: str) -> HttpResponse:
    library.delete_dataset(request.user, name)
    messages.success(request, f"Deleted {name}.")
    return redirect("datasets:list")


@page_with_form
def add_case(request: SignedInRequest, name: str) -> HttpResponse:
    latest = library.find_dataset(request.user, name)
    form = CaseForm(latest, None, _posted(request))
    if form.is_valid():
        _check_columns_are_unchanged(request, latest)
        version = editing.add_cases(request.user, name, [form.changes])
        return _show_case(request, version, version.size)
    return _render_form(request, "datasets/case.html", {"version": latest, "form": form})


@page_with_form
def edit_case(request: SignedInRequest, name: str, number: int) -> HttpResponse:
    latest = library.find_dataset(request.user, name)
    case = editing.find_case(latest, number)
    form = CaseForm(latest, case, _posted(request))
    if form.is_valid():
        _check_case_is_unchanged(request, latest, number)
        version = editing.edit_case(request.user, name, number, form.changes, latest.number)
        return _show_case(request, version, number, changed=version != latest)
    context = {"version": latest, "form": form, "number": number, "page_address": _page_address(latest, number)}
    return _render_form(request, "datasets/case.html", context)


@require_POST
def remove_case(request: SignedInRequest, name: str, number: int) -> HttpResponse:
    latest = library.find_dataset(request.user, name)
    _check_case_is_unchanged(request, latest, number)
    version = editing.remove_case(request.user, name, number, latest.number)
    messages.success(request, f"{version.note} Those after it have moved up. This is version {version.number}.")
    return redirect(_page_address(version, min(number, version.size)))


@page_with_form
def add_from_runs(request: SignedInRequest) -> HttpResponse:
    """`?run=` may be repeated. Without `dataset`, the runs start a new one."""
    runs = from_runs.read_runs(request.user, request.GET.getlist("run"))
    name = request.POST.get("dataset") or request.GET.get("dataset")
    target = library.find_dataset(request.user, name) if name else None
    form = AddRunsForm(runs, target, _posted(request))
    if form.is_valid():
        name = target.name if target else form.cleaned_data["name"]
        version = from_runs.add_runs(request.user, name, runs, form.sources(), form.answers())
        return _show_case(request, version, version.size)
    context = {
        "runs": runs,
        "inputs": [(source, text) for source, text in runs[0].values.items() if source != from_runs.ANSWER],
        "names": library.latest_versions(request.user).values_list("name", flat=True),
        "target": target,
        "new_columns": from_runs.new_columns(from_runs.sources_of(runs)),
        "form": form,
    }
    return _render_form(request, "datasets/add_runs.html", context)


def _header(request: SignedInRequest, version: DatasetVersion) -> dict[str, Any]:
    latest = library.find_dataset(request.user, version.name)
    reference = version.name if version == latest else str(version)
    return {"version": version, "latest": latest, "is_latest": version == latest, "reference": reference}


def _rows(cases: list[Case], first: int) -> list[tuple[int, list[tuple[str, bool]]]]:
    """Each case's number and cells. A cell is its text, cut short, and whether it is JSON."""

    def cell(value: object) -> tuple[str, bool]:
        text = as_text(value)
        return text[:CELL_CHARACTERS] + "…" * (len(text) > CELL_CHARACTERS), not isinstance(value, str)

    return [(number, list(map(cell, case.values()))) for number, case in enumerate(cases, first)]


def _posted(request: SignedInRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _uploaded(request: SignedInRequest) -> tuple[bytes, str]:
    if (file := request.FILES.get("file")) is None:
        raise Invalid("Choose a file to upload.")
    return file.read(), file.name or ""


def _base(request: SignedInRequest) -> int:
    if not (form := BaseVersionForm(request.POST)).is_valid():
        raise Invalid("The form is incomplete. Reload the page and try again.")
    return int(form.cleaned_data["base"])


def _check_columns_are_unchanged(request: SignedInRequest, latest: DatasetVersion) -> None:
    if library.find_dataset(request.user, f"{latest.name}@v{_base(request)}").columns != latest.columns:
        raise Conflict("The dataset's columns have changed since you opened this page. Reload it: your text is kept.")


def _check_case_is_unchanged(request: SignedInRequest, latest: DatasetVersion, number: int) -> None:
    """Another tab's change to another case is no reason to refuse this one."""
    seen = library.find_dataset(request.user, f"{latest.name}@v{_base(request)}")
    if as_text(seen.cases_numbered([number])) != as_text(latest.cases_numbered([number])):
        raise Conflict(
            f"Case {number:,} has changed or moved since you opened it, so nothing was saved. Reload the page to see "
            "what it holds now: your text is kept."
        )


def _render_form(request: SignedInRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, template, context, status=422 if context["form"].errors else 200)


def _show_case(request: SignedInRequest, version: DatasetVersion, number: int, changed: bool = True) -> HttpResponse:
    if changed:
        messages.success(request, f"{version.note} This is version {version.number}.")
    return redirect(f"{_page_address(version, number)}#case-{number}")


def _page_address(version: DatasetVersion, number: int) -> str:
    return f"{reverse('datasets:dataset', args=[version.name])}?page={(number - 1) // PER_PAGE + 1}"
