"""Downloads and converts a model, once, however many processes want it."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import hf_hub_download
from huggingface_hub.utils.tqdm import tqdm

from runtime.providers.builtin.convert import convert
from runtime.providers.builtin.models import BuiltinModel

_FILES = ("config.json", "tokenizer.json", "model.safetensors")

Report = Callable[[str, float | None], None]
"""Takes what is happening and, during the download, how much of it is done."""


def install(model: BuiltinModel, folder: Path, report: Report) -> None:
    """`folder` appears by a rename, so one that exists is whole."""
    staging = folder.with_suffix(".partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    report("Waiting for another process to download the built-in model", None)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return
        _download(model, staging, report)
        report("Preparing the built-in model, which happens only once", None)
        converted = staging / "converted"
        converted.mkdir(exist_ok=True)
        convert(staging, converted)
        converted.rename(folder)
        shutil.rmtree(staging)


def _download(model: BuiltinModel, folder: Path, report: Report) -> None:
    def report_bytes(done: int) -> None:
        done_mb, total_mb = done // 10**6, model.download_mb
        report(f"Downloading the built-in model: {done_mb} of {total_mb} MB", min(done_mb / total_mb, 1))

    class Progress(tqdm):
        """The hub reports only through a progress bar, so this one draws nothing."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report_bytes(int(self.n))

    report_bytes(0)
    for name in _FILES:
        hf_hub_download(model.repository, name, local_dir=folder, token=False, tqdm_class=Progress)
