"""Pinning a variant or a judge at an experiment's start: its version, models, handoff targets and slates."""

from collections.abc import Mapping
from functools import cache

from pydantic import JsonValue

from runtime.engine import starting
from runtime.engine.calls.settings import models_of
from runtime.engine.flow.knobs import set_knobs
from runtime.engine.tools.specs import matches
from runtime.events import Program, RunOptions, SlateFile
from runtime.experiments.trials import PinnedLadder
from studio.accounts.models import User
from studio.ladders.handoffs import targets_of
from studio.ladders.library import find_version
from studio.ladders.models import LadderVersion
from studio.providers.catalog import catalog
from studio.refusals import Invalid
from studio.runs.quota import check_models
from studio.runs.starting import check_tools
from studio.slates.store import SlateStore
from studio.tools.toolbox import find_tools, tool_rules


class LadderPinner:
    """It reads each ladder and slate once, so that all variants get the same. `files` stand in for saved ladders."""

    def __init__(self, user: User, files: Mapping[str, Program], *, live_tools: bool) -> None:
        self._user, self._files, self._live_tools, self._catalog = user, files, live_tools, catalog()
        self._version = cache(lambda name: find_version(user, name))
        self._slates = cache(SlateStore.files)

    def pin(
        self, name: str, options: RunOptions, inputs: dict[str, JsonValue]
    ) -> tuple[PinnedLadder, LadderVersion | None]:
        version = None if name in self._files else self._version(name)
        program = version.program if version else self._files[name]
        named = starting.name_models(options, program.ladder, self._catalog)
        starting.check_targets(program.ladder, models_of(program.ladder, named))
        for note in set_knobs(program.ladder, named.knobs)[1]:  # It would not be the variant that its name says.
            raise Invalid(f"Its knobs do not fit {program.id}. In a run: {note.message}")
        if not named.dry_run:
            check_models(self._catalog, program.ladder, named)
        reached, handoffs = self._reach(program)
        for each in reached:
            check_tools(self._user, each.ladder)
        if self._live_tools:
            self._check_needs_no_person(reached)
        slates = {each.id: self._stored(each, named.slate_scope) for each in reached if each.ladder.slates}
        return PinnedLadder(program=program, options=named, inputs=inputs, handoffs=handoffs, slates=slates), version

    def _reach(self, program: Program) -> tuple[list[Program], dict[str, dict[str, Program]]]:
        reached, handoffs = [program], dict[str, dict[str, Program]]()
        for each in reached:  # It grows as handoffs are found.
            for target_id, target in targets_of(self._user, each):
                if target_id not in handoffs.setdefault(each.id, {}):
                    handoffs[each.id][target_id] = target.program
                    reached.append(target.program)
        return reached, handoffs

    def _stored(self, program: Program, scope: str | None) -> list[SlateFile]:
        return SlateStore(self._user.pk, program.id, scope or "", program).files_for(program, self._slates)

    def _check_needs_no_person(self, programs: list[Program]) -> None:
        is_own = all(self._user.is_author_of(program.id) for program in programs)
        for ladder in (program.ladder for program in programs):
            tools = [tool.name for tool in find_tools(self._user, ladder.mcp_tools)]
            for step in ladder.steps_by_id.values():
                own = (tool for tool in tools if any(matches(tool, pattern) for pattern in step.mcp_tools))
                confirmed = any(tool_rules(self._user, tool, is_own_ladder=is_own).needs_confirming for tool in own)
                if step.type == "ask" or step.confirm or confirmed:
                    need = "asks a person" if step.type == "ask" else "has a tool whose calls need confirming"
                    raise Invalid(f'"tools: live" cannot be used, since step "{step.id}" {need}.')
