"""Checks the slate declarations, and that every file a step reads or writes is declared."""

from runtime.ladder.model import Ladder
from runtime.ladder.reading.problems import Report
from runtime.ladder.slates import BUILT_IN_METATAGS, LISTING_METATAGS, Folder, Metatag
from runtime.ladder.sources import SlateRef
from runtime.ladder.tools import FolderRef
from runtime.ladder.wording import quote, quoted_list
from runtime.ladder.writes import BaseWrite

_CHARACTERS_PER_TOKEN = 4


def check_slates(ladder: Ladder, report: Report) -> None:
    report.report_duplicates(ladder.slates, "title", "slate")
    for slate in ladder.slates:
        report.report_duplicates(slate.folders, "name", "folder")
        for folder in slate.folders:
            _check_folder(folder, report)


def _check_folder(folder: Folder, report: Report) -> None:
    report.report_duplicates(folder.files, "name", "file")
    _check_metatags(folder.metatags, report)
    if folder.eviction_policy == "LRU":
        report.warn(report.location(folder, "evictionPolicy"), "LRU acts as FIFO. Write FIFO to say so.")
    for file in folder.files:
        _check_metatags(file.metatags, report)
        if folder.token_limit and len(file.init) > folder.token_limit * _CHARACTERS_PER_TOKEN:
            message = f'{quote(file.name)} starts over the limit of {folder.token_limit} tokens. Raise "tokenLimit".'
            report.warn(report.location(file, "init"), message)


def _check_metatags(metatags: list[Metatag], report: Report) -> None:
    report.report_duplicates(metatags, "name", "metatag")
    for metatag in metatags:
        if metatag.name in BUILT_IN_METATAGS + LISTING_METATAGS:
            report.warn(report.location(metatag, "name"), f"{quote(metatag.name)} is a built-in metatag. Rename yours.")
        if metatag.type == "object" and metatag.json_schema is None:
            report.warn(
                report.location(metatag, "type"), f'metatag {quote(metatag.name)} takes any object. Add a "schema".'
            )


def check_slate_read(reference: SlateRef, ladder: Ladder, report: Report) -> None:
    if folder := find_folder(reference, ladder, report):
        built_in = BUILT_IN_METATAGS if reference.file else BUILT_IN_METATAGS + LISTING_METATAGS
        _check_file(reference, folder, built_in, report)


def check_slate_write(write: BaseWrite, ladder: Ladder, report: Report) -> None:
    target = write.to
    if write.on == "mergeByKey" and write.key is None:
        report.error(
            report.location(write, "on"), 'mergeByKey needs "key": the property that identifies an item. Add it.'
        )
    if not (folder := find_folder(target, ladder, report)):
        return
    if folder.shared:
        message = f"it writes to the shared folder {quote(folder.name)}, which only the ladder's author can change."
        report.error(report.location(target, "folder"), f"{message} Write to a folder that is not shared.")
        return
    if folder.access == "read":
        message = f'it writes to the read-only folder {quote(folder.name)}. Give the folder "access: readWrite".'
        report.error(report.location(target, "folder"), message)
    if target.file is None:
        hint = f"Add one: {quoted_list(file.name for file in folder.files)}." if folder.files else "Declare one there."
        report.error(report.location(target), f'a write to folder {quote(folder.name)} needs a "file". {hint}')
    elif target.metatag in BUILT_IN_METATAGS and not folder.metatag(target.file, target.metatag):
        message = f"the metatag {quote(target.metatag)} is maintained automatically. Write to one that you declare."
        report.error(report.location(target, "metatag"), message)
    else:
        _check_file(target, folder, (), report)


def find_folder(reference: SlateRef | FolderRef, ladder: Ladder, report: Report) -> Folder | None:
    if (folder := ladder.folder(reference.slate, reference.folder)) or not reference.slate:
        return folder
    slate = next((slate for slate in ladder.slates if slate.title == reference.slate), None)
    if slate is None:
        hint = (
            report.suggest(reference.slate, [slate.title for slate in ladder.slates]) or ' Declare it under "slates".'
        )
        report.error(report.location(reference, "slate"), f"{quote(reference.slate)} is not a slate.{hint}")
    elif reference.folder:
        hint = report.suggest(reference.folder, [folder.name for folder in slate.folders]) or " Declare it there."
        message = f"{quote(reference.folder)} is not a folder of slate {quote(slate.title)}.{hint}"
        report.error(report.location(reference, "folder"), message)
    return None


def _check_file(reference: SlateRef, folder: Folder, built_in: tuple[str, ...], report: Report) -> None:
    file = folder.file(reference.file) if reference.file else None
    if reference.file and not file:
        hint = report.suggest(reference.file, [file.name for file in folder.files]) or " Declare it there."
        message = f"{quote(reference.file)} is not a file of folder {quote(folder.name)}.{hint}"
        report.error(report.location(reference, "file"), message)
    elif reference.metatag:
        holders = [file] if file else folder.files
        declared = [*folder.metatags, *(metatag for holder in holders for metatag in holder.metatags)]
        known = [*(metatag.name for metatag in declared), *built_in]
        if reference.metatag not in known:
            hint = report.suggest(reference.metatag, known) or ' Declare it under "metatags".'
            message = f"{quote(reference.metatag)} is not a metatag of {quote((file or folder).name)}.{hint}"
            report.error(report.location(reference, "metatag"), message)
