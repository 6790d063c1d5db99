import json
from typing import Any, TypeVar
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import JsonValue

from studio.accounts.authentication import SignedInRequest
from studio.diffs.lines import line_diff
from studio.ladders.library import latest_versions
from studio.ladders.views import header_context
from studio.refusals import Conflict, Invalid
from studio.slates.editing import EditableFile, SlateEditor, slate_stores
from studio.slates.forms import ChangeForm, FileForm, RestoreForm
from studio.slates.limits import MAX_FOLDER_BYTES, MAX_FOLDER_FILES
from studio.slates.store import FilePath
from studio.slates.uploads import read_uploads
from studio.web.concurrency import limited_per_user

STORES_PER_PAGE = 50
MAX_SUGGESTED_SCOPES = 200
REVISIONS_PER_PAGE = 10

_Form = TypeVar("_Form", bound=ChangeForm)


@require_safe
def show_stores(request: SignedInRequest) -> HttpResponse:
    stored = Paginator(slate_stores(request.user), STORES_PER_PAGE).get_page(request.GET.get("page"))
    versions = {each.ladder.ladder_id: each for each in latest_versions(request.user).filter(has_slates=True)}
    written = set(request.user.stored_files.order_by().values_list("ladder_key", flat=True).distinct())
    context = {
        "page": stored,
        "stores": [(store, versions.get(store["ladder_key"])) for store in stored],
        "unwritten": [version for ladder_id, version in versions.items() if ladder_id not in written],
    }
    return render(request, "slates/stores.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@limited_per_user
def show_files(request: SignedInRequest) -> HttpResponse:
    """A store's files, with one of them open. A refused edit comes back in the form, so that nothing typed is lost."""
    editor = _editor(request)
    entries = editor.entries()
    scopes = request.user.stored_files.filter(ladder_key=editor.store.ladder_id).exclude(scope="")
    context: dict[str, Any] = {
        "store": editor.store,
        "version": editor.version,
        "entries": entries,
        "any_written": any(entry.file.modified and not entry.folder.shared for entry in entries),
        "shared_folders": editor.shared_folders,
        "is_author": editor.store.shared_store.is_authors,
        "most_files": MAX_FOLDER_FILES,
        "most_megabytes": MAX_FOLDER_BYTES >> 20,
        "largest_upload": min(MAX_FOLDER_BYTES, settings.DATA_UPLOAD_MAX_MEMORY_SIZE),
        "scopes": scopes.order_by("scope").values_list("scope", flat=True).distinct()[:MAX_SUGGESTED_SCOPES],
    }
    if editor.version:
        context |= header_context(request, editor.version)
    if not entries:
        return render(request, "slates/files.html", context)
    entry = editor.entry(_path(request)) if "file" in request.GET else entries[0]
    if request.method != "POST" and not editor.can_change(entry):
        return render(request, "slates/files.html", context | {"entry": entry})
    form, status = FileForm(entry, request.POST if request.method == "POST" else None), 200
    if form.is_valid():
        try:
            editor.edit(entry.file.path, form.cleaned_data["base"], *form.changes())
        except Invalid as refusal:
            form.add_error(None, refusal.detail)
        except Conflict:
            # Keep the user's text and show its diff against the current file, so that saving again is deliberate.
            entry, status = editor.entry(entry.file.path), 409
            form = FileForm(entry, request.POST.dict() | {"base": entry.revision})
            context["overwrites"] = line_diff(
                _as_text(entry.file.content, entry.file.metatags), _as_text(*_submitted(form, entry))
            )
        else:
            messages.success(request, f"Saved {entry.file.file}. The next run starts from it.")
            return _redirect_to_files(editor, entry.file.path)
    context |= {"entry": entry, "form": form, "conflict": status == 409, **_history(request, editor, entry)}
    return render(request, "slates/files.html", context, status=422 if status == 200 and form.errors else status)


@require_POST
@limited_per_user
def upload(request: SignedInRequest) -> HttpResponse:
    editor, (slate, folder, _) = _editor(request), _path(request)
    files = request.FILES.getlist("files")
    contents = read_uploads(files, request.POST.get("paths", ""))
    editor.put(slate, folder, contents)
    hidden = len(files) - len(contents)
    left_out = f" Left out {hidden:,} hidden file{pluralize(hidden)}." if hidden else ""
    messages.success(request, f"Uploaded {len(contents):,} file{pluralize(len(contents))} to {folder}.{left_out}")
    return _redirect_to_files(editor, (slate, folder, min(contents)))


@require_POST
def delete_file(request: SignedInRequest) -> HttpResponse:
    editor, path = _editor(request), _path(request)
    editor.delete(path)
    messages.success(request, f"Deleted {path[2]}. Runs that have started keep their copy.")
    return _redirect_to_files(editor)


@require_POST
@limited_per_user
def restore(request: SignedInRequest) -> HttpResponse:
    editor, path, data = _editor(request), _path(request), _validated(RestoreForm(request.POST)).cleaned_data
    try:
        editor.restore(path, data["base"], data["revision"])
    except (Conflict, Invalid) as refusal:
        messages.error(request, refusal.detail)
    else:
        messages.success(request, f"Restored revision {data['revision']} of {path[2]}.")
    return _redirect_to_files(editor, path)


@require_POST
def reset_file(request: SignedInRequest) -> HttpResponse:
    editor, path = _editor(request), _path(request)
    try:
        editor.reset(path, _validated(ChangeForm(request.POST)).cleaned_data["base"])
    except Conflict as refusal:
        messages.error(request, refusal.detail)
    else:
        messages.success(request, f"Reset {path[2]}. Its previous content is still in its history.")
    return _redirect_to_files(editor, path)


@require_POST
def reset_all(request: SignedInRequest) -> HttpResponse:
    editor = _editor(request)
    editor.reset_all()
    messages.success(request, "Reset every file in this scope. Their previous content is still in their histories.")
    return _redirect_to_files(editor)


def _editor(request: SignedInRequest) -> SlateEditor:
    return SlateEditor.open(request.user, request.GET.get("ladder", ""), request.GET.get("scope", ""))


def _path(request: SignedInRequest) -> FilePath:
    return request.GET.get("slate", ""), request.GET.get("folder", ""), request.GET.get("file", "")


def _validated(form: _Form) -> _Form:
    if not form.is_valid():
        raise Invalid("The form is incomplete. Go back, reload the page and try again.")
    return form


def _redirect_to_files(editor: SlateEditor, path: FilePath | None = None) -> HttpResponse:
    query = {"ladder": editor.store.ladder_id, "scope": editor.store.scope}
    query |= zip(("slate", "folder", "file"), path or (), strict=False)
    return redirect(f"{reverse('slates:files')}?{urlencode(query)}")


def _history(request: SignedInRequest, editor: SlateEditor, entry: EditableFile) -> dict[str, Any]:
    page = Paginator(range(entry.revision, 0, -1), REVISIONS_PER_PAGE).get_page(request.GET.get("page"))
    # One more than is shown, for the metatags that the oldest one changed.
    snapshots = editor.history(entry.file.path, before=page[0] + 1, limit=len(page) + 1) if page else []
    earlier: list[dict[str, JsonValue]] = [*(snapshot.metatags for snapshot in snapshots[1:]), {}]
    history = [
        (each.revision, line_diff(_as_text(each.before, metatags), _as_text(each.content, each.metatags)))
        for each, metatags in zip(snapshots[: len(page)], earlier, strict=False)
    ]
    return {"page": page, "history": history}


def _submitted(form: FileForm, entry: EditableFile) -> tuple[str, dict[str, JsonValue]]:
    """What the file would hold if the form were saved."""
    content, metatags = form.changes() if form.is_valid() else (form["content"].value(), {})
    return entry.file.content if content is None else content, entry.file.metatags | metatags


def _as_text(content: str, metatags: dict[str, JsonValue]) -> str:
    """A file with its metatags under it, so that one diff shows a change to either."""
    tags = [
        f"[{name}] {json.dumps(value, ensure_ascii=False)}" for name, value in metatags.items() if value is not None
    ]
    return "\n".join([*content.splitlines(), *tags])
