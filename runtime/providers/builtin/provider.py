"""The built-in model as a provider: the event loop's side of work that is done on threads."""

import asyncio
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.providers.builtin.models import MODELS, BuiltinModel, find_model
from runtime.providers.port import Call, DownloadListener, Listener, ProviderError, Reply, Usage
from runtime.providers.text import ReplyText, storable

if TYPE_CHECKING:
    from runtime.providers.builtin.generate import LoadedModel

_ALTERNATIVES = "set up a provider (Settings > Providers, or STUDIO_BASE_URL), or try a dry run."
_PROGRESS_INTERVAL = 1.0


class Builtin:
    """Keeps each model in a folder of its name under `directory`, and downloads it on first use."""

    name = "builtin"

    def __init__(self, directory: Path, *, output_limit: int = 256, calls_at_once: int = 5) -> None:
        self.output_limit = output_limit
        self._directory = directory
        self.calls_at_once = calls_at_once
        self._threads = ThreadPoolExecutor(calls_at_once, "builtin")
        self._loadings: dict[BuiltinModel, _Loading] = {}

    def is_downloaded(self, model: BuiltinModel) -> bool:
        return (self._directory / model.name).exists()

    async def complete(self, call: Call, listener: Listener) -> Reply:
        if call.tools:
            raise ProviderError(
                'The built-in model has no function calling, which "tools" needs. '
                'Use another model, or "codeExecution", which works on any.'
            )
        model = await self._load(call.model, listener)
        loop, text, stop = asyncio.get_running_loop(), ReplyText(listener), threading.Event()

        def deliver(piece: str) -> None:
            if not stop.is_set():
                text.content(piece)

        def on_text(piece: str) -> None:
            loop.call_soon_threadsafe(deliver, piece)

        try:
            reply = await loop.run_in_executor(self._threads, model.generate, call, on_text, stop)
        except (RuntimeError, MemoryError) as error:
            raise ProviderError(f"The built-in model failed ({_cause(error)}). Try again, {_ALTERNATIVES}") from error
        finally:
            stop.set()
        text.close()
        return reply

    def price(self, model: str, usage: Usage, cached_tokens: int = 0) -> Decimal:
        return Decimal(0)

    def highest_price(self, model: str, usage: Usage) -> Decimal:
        return Decimal(0)

    def adapt(self, call: Call) -> Call:
        return replace(call, reasoning_effort=None, params={}).with_schema_in_prompt()

    async def aclose(self) -> None:
        """There is no connection to close. A loaded model stays until the process ends."""

    async def _load(self, name: str, listener: Listener) -> "LoadedModel":
        model = find_model(name)
        if model is None:
            choices = " and ".join(f'"{model.name}"' for model in MODELS)
            raise ProviderError(
                f'The built-in provider has no model "{name}", only {choices}. '
                "For any other, set up its provider (Settings > Providers) and name it as provider:model."
            )
        loading = self._loadings.get(model)
        if loading is None or loading.failed:
            loading = self._loadings[model] = _Loading(model, self._directory / model.name, self.calls_at_once)
        return await loading.wait(listener)


class _Loading:
    """One model being loaded. Calls share the load, which continues when they are cancelled."""

    def __init__(self, model: BuiltinModel, folder: Path, calls_at_once: int) -> None:
        self._status: tuple[str, float | None] = ("Loading the built-in model", None)
        self._outcome: Future[LoadedModel | str] = Future()
        self._ended = asyncio.wrap_future(self._outcome)
        # A daemon, so that a download does not hold up the process's exit.
        threading.Thread(target=self._run, args=(model, folder, calls_at_once), daemon=True).start()

    @property
    def failed(self) -> bool:
        return self._outcome.done() and isinstance(self._outcome.result(), str)

    async def wait(self, listener: Listener) -> "LoadedModel":
        told = None
        while not self._outcome.done():
            if told != self._status:
                message, fraction = told = self._status
                if fraction is not None and isinstance(listener, DownloadListener):
                    listener.downloading(message, fraction)
                else:
                    listener.progress(message)
            await asyncio.wait([self._ended], timeout=_PROGRESS_INTERVAL)
        if isinstance(outcome := self._outcome.result(), str):
            raise ProviderError(outcome)
        return outcome

    def _run(self, model: BuiltinModel, folder: Path, calls_at_once: int) -> None:
        """Ends with the model, or with what to tell the user."""
        problem, hint = "is not installed", 'Install the extra with pip install "ladder-studio[builtin]"'
        try:
            from runtime.providers.builtin.generate import LoadedModel
            from runtime.providers.builtin.install import install

            if not folder.exists():
                problem, hint = "could not be downloaded", "Check the connection and the disk's space, and run again"
                install(model, folder, self._report)
            problem, hint = "could not be loaded", f"Delete {folder} to download it again"
            self._outcome.set_result(LoadedModel(folder, calls_at_once))
        except Exception as error:  # Three libraries, the network and the disk each fail in their own way.
            self._outcome.set_result(f"The built-in model {problem} ({_cause(error)}). {hint}. Or {_ALTERNATIVES}")

    def _report(self, message: str, fraction: float | None) -> None:
        self._status = (message, fraction)


def _cause(error: BaseException) -> str:
    return storable(str(error).strip().partition("\n")[0].partition(". ")[0][:200]) or type(error).__name__
