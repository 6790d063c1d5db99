"""How a trial differs from any other run: its ladders and slates are pinned, and it asks nobody."""

from functools import cached_property

from pydantic import JsonValue

from runtime.engine.debugger.pausing import LiveDebugger
from runtime.engine.ports import GivenAnswer, Journal, MissingLadderError
from runtime.engine.state import RunState, Visit
from runtime.events import NamedOptions, Program, RequestAnswered, SlateFile
from runtime.experiments.operands import Case, cell_text
from runtime.ladder import Ladder, Step
from runtime.wire import Wire


class PinnedLadder(Wire):
    """A variant or a judge, with all that it can reach as it was when the experiment began. It is a `Library`."""

    program: Program
    options: NamedOptions
    inputs: dict[str, JsonValue] = {}
    handoffs: dict[str, dict[str, Program]] = {}
    """By the id of the ladder that hands off, and the target as it names it."""
    slates: dict[str, list[SlateFile]] = {}
    """By ladder id."""

    @cached_property
    def programs(self) -> list[Program]:
        return [self.program, *(program for targets in self.handoffs.values() for program in targets.values())]

    @property
    def ladders(self) -> list[Ladder]:
        return [program.ladder for program in self.programs]

    @cached_property
    def input_keys(self) -> frozenset[str]:
        """Those that it declares, or if it declares none, those that it or a handoff's target declares or reads."""
        if (declared := self.program.ladder.inputs) is not None:
            return frozenset(declared)
        steps = (step for ladder in self.ladders for step in ladder.steps_by_id.values())
        read = {key for step in steps for _, _, key in step.inputs_read}
        return frozenset(read.union(*(ladder.inputs or () for ladder in self.ladders)))

    async def find(self, ladder_id: str, within: Program) -> Program:
        if program := self.handoffs.get(within.id, {}).get(ladder_id):
            return program
        raise MissingLadderError("There was no such ladder when the experiment began.")

    async def stored_files(self, ladder_id: str) -> list[SlateFile]:
        return self.slates.get(ladder_id, [])


def answer_in(case: Case, step: Step) -> str:
    return cell_text(case, step.id).strip()


class TrialDebugger(LiveDebugger):
    """It approves what it is shown, and answers other questions from the case."""

    def __init__(self, journal: Journal, case: Case, *, simulates_tools: bool) -> None:
        super().__init__(journal)
        self._case, self.simulates_tools = case, simulates_tools

    def given_answer(self, state: RunState, visit: Visit) -> GivenAnswer:
        text = None if visit.step.approve else answer_in(self._case, visit.step)
        return GivenAnswer(RequestAnswered(**visit.place, node_number=1, request_id=state.next_request_id, text=text))
