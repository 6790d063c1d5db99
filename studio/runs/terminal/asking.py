"""Answering a run's requests on a terminal."""

import sys
import termios
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import create_output
from rich.console import Console
from rich.text import Text

from runtime.events import Answer, RequestOpened
from runtime.wire import as_text, read_json
from studio.refusals import Conflict, Invalid, NotFound
from studio.runs import controls
from studio.runs.models import InputRequest, Run
from studio.runs.storage.threads import in_database
from studio.terminal_text import one_line, printable
from studio.tools.toolbox import approvers_of


class _InterruptedError(Exception):
    pass


class Asker:
    def __init__(self, run: Run, console: Console) -> None:
        self._run, self._console = run, console

    async def ask(self, request: RequestOpened) -> None:
        """Until it has an answer. Ctrl-C aborts the run, and Ctrl-D leaves the request to be answered elsewhere."""
        with suppress(EOFError, Conflict, NotFound):  # The log tells what came first.
            row = await in_database(self._answerable, request)
            _discard_typed_keys()
            self._show(request)
            try:
                while not await self._accepted(row, await self._answer_to(request)):
                    pass
            except _InterruptedError:
                await in_database(controls.abort, self._run, self._run.user)

    def _answerable(self, request: RequestOpened) -> InputRequest:
        row = self._run.requests.filter(request_id=request.request_id, closed_at=None).first()
        approvers = approvers_of(row.server) if row else None
        if row is None or (approvers and self._run.user.username not in approvers):
            raise NotFound("This request is closed, or only its server's approvers may answer it.")
        return row

    async def _accepted(self, row: InputRequest, answer: dict[str, object]) -> bool:
        try:
            given = Answer.model_validate({"request_id": row.request_id, **answer})
            await in_database(controls.answer, row, given, self._run.user.username)
        except (Invalid, ValueError) as error:
            self._console.print(Text(printable(str(error)), "red"))
            return False
        return True

    def _show(self, request: RequestOpened) -> None:
        texts = [(field.name, field.text) for field in request.fields]
        if request.kind == "tool":
            texts = [("Arguments", as_text(request.arguments))]
        title = request.question or " ".join(filter(None, [f"Call {request.tool}?", request.message]))
        self._console.print(Text(f"\n{one_line(title)}", "bold"))
        for name, text in texts:
            self._console.print(Text.assemble((f"{one_line(name)}: ", "cyan"), printable(text)), soft_wrap=True)

    async def _answer_to(self, request: RequestOpened) -> dict[str, object]:
        if request.choices:
            numbered = {str(number): choice for number, choice in enumerate(request.choices, 1)}
            key = await self._choose(numbered | {"r": "reject"})
            return {"text": numbered[key]} if key in numbered else await self._rejection()
        match await self._choose(_options_for(request)):
            case "a" if request.kind == "question" and not request.approve:
                return {"text": await self._read("Your answer: ")}
            case "a":
                return {"run_again": request.reason == "outcome_unknown"}
            case "e" if request.kind == "tool":
                typed = await self._read("Arguments: ", as_text(request.arguments))
                return {"arguments": (parsed.value if (parsed := read_json(typed)) else None) or typed}
            case "e":
                draft = next(field.text for field in request.fields if field.name == request.approve)
                return {"text": await self._read("Edit it, then press Esc and Enter:\n", draft, multiline=True)}
            case "g":
                return {"text": await self._read("The tool's result: ")}
        return await self._rejection()

    async def _rejection(self) -> dict[str, object]:
        return {"reject": True, "reason": await self._read("Why? ") or None}

    async def _choose(self, options: dict[str, str]) -> str:
        self._console.print(Text("  ".join(f"[{key}] {one_line(name)}" for key, name in options.items())))
        keys = {name.casefold(): key for key, name in options.items()} | {key: key for key in options}
        while (typed := (await self._read("> ")).strip().casefold()) not in keys:
            self._console.print(Text(f"Type one of: {', '.join(options)}."))
        return keys[typed]

    async def _read(self, prompt: str, text: str = "", *, multiline: bool = False) -> str:
        output = create_output(self._console.file)  # type: ignore[arg-type]
        session: PromptSession[str] = PromptSession(output=output, interrupt_exception=_InterruptedError)
        return await session.prompt_async(prompt, default=text, multiline=multiline, handle_sigint=False)


def _discard_typed_keys() -> None:
    """What was typed before a request was shown must not answer it."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    clear_typeahead(create_input())


def _options_for(request: RequestOpened) -> dict[str, str]:
    if request.reason == "outcome_unknown":
        return {"g": "give its result", "a": "run it again", "r": "reject"}
    if request.kind == "tool":
        return {"a": "approve", "e": "edit", "g": "give a result", "r": "reject"}
    return {"a": "approve", "e": "edit", "r": "reject"} if request.approve else {"a": "answer", "r": "reject"}
