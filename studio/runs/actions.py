"""What can be done with a run, and if not, why. The controls refuse by these rules, and the run object reports them."""

from collections.abc import Callable, Iterable
from enum import StrEnum

from runtime.engine.debugger.pausing import WAITING_FOR_ANSWER
from studio.accounts.models import User
from studio.ladders.library import readable_ladders
from studio.ladders.models import Ladder, LadderVersion
from studio.refusals import Conflict
from studio.runs.access import READ_ONLY, can_control
from studio.runs.models import ACTIVE, ENDED, Run, Status, Trigger
from studio.runs.quota import why_suspended


class Action(StrEnum):
    PAUSE = "pause"
    RESUME = "resume"
    STEP = "step"
    ABORT = "abort"
    BREAKPOINTS = "breakpoints"
    EDIT = "edit"
    MARK = "mark"
    DELETE = "delete"
    FORK = "fork"
    REPLAY = "replay"
    TRACE = "trace"
    COMPARE = "compare"
    RUN_AGAIN = "runAgain"
    REPLAY_LIVE = "replayLive"
    OPEN_LADDER = "openLadder"
    EDIT_LADDER = "editLadder"
    OPEN_PARENT = "openParent"


Rule = Callable[[Run], str | None]
"""Says why a run's state rules an action out, from its row alone."""


def _not_ended(run: Run) -> str | None:
    if run.status in ENDED:
        return f"This run has already ended ({run.status}). Fork it to go on from one of its steps."
    return None


def _not_a_replay(run: Run) -> str | None:
    return "A replay never pauses. Fork it to stop at one of its steps." if run.trigger == Trigger.REPLAY else None


def _not_a_trial(run: Run) -> str | None:
    return (
        "This run is part of an experiment, which alone controls it. Fork it to step through it."
        if run.experiment_id
        else None
    )


def _paused(run: Run) -> str | None:
    return None if run.status == Status.PAUSED else f"This run is {run.status}, not paused."


def _not_waiting_for_an_answer(run: Run) -> str | None:
    return WAITING_FOR_ANSWER if run.pause_reason == "input" else None


def _owner_is_active(run: Run) -> str | None:
    return why_suspended(run.user)


def _not_active(run: Run) -> str | None:
    if run.experiment_id and run.status == Status.PAUSED:
        return "This run's experiment is stopped, and needs it to continue. Delete the experiment instead."
    # A run that waits for a newer version cannot be aborted here.
    if run.status in ACTIVE and (run.driver or not run.needs_newer_version):
        return f"This run is {run.status}. Abort it first."
    return None


def _ended(advice: str) -> Rule:
    return lambda run: None if run.status in ENDED else f"This run is {run.status}. {advice}"


def _has_ladder(run: Run) -> str | None:
    if run.is_imported_trace:
        return "This run was imported from a run trace, which holds no ladder to fork or replay."
    return None


def _has_prompts(run: Run) -> str | None:
    if run.is_imported_trace:
        return f"{run.id} was imported from a run trace, which holds no prompts to compare."
    return None


def _is_a_replay(run: Run) -> str | None:
    return None if run.trigger == Trigger.REPLAY else "This run is not a replay."


_OWNER_RULES: dict[Action, list[Rule]] = {
    Action.PAUSE: [_not_ended, _not_a_trial, _not_a_replay],
    Action.RESUME: [_not_ended, _not_a_trial, _paused, _not_waiting_for_an_answer, _owner_is_active],
    Action.STEP: [_not_ended, _not_a_trial, _paused, _not_waiting_for_an_answer, _owner_is_active],
    Action.ABORT: [_not_ended],
    Action.BREAKPOINTS: [_not_ended, _not_a_trial, _not_a_replay],
    Action.EDIT: [_not_ended, _not_a_trial, _paused, _not_waiting_for_an_answer],
    Action.MARK: [],
    Action.DELETE: [_not_active],
}
"""Only its owner or an operator may take these actions."""

_RULES: dict[Action, list[Rule]] = {
    **_OWNER_RULES,
    Action.FORK: [_has_ladder],
    Action.REPLAY: [_has_ladder, _ended("Replay it when it has ended, or fork it now.")],
    Action.TRACE: [_ended("It has a run trace once it ends; until then, export it whole.")],
    Action.COMPARE: [_has_prompts],
    Action.REPLAY_LIVE: [_is_a_replay],
}


def why_not(run: Run, action: Action) -> str | None:
    """Why the run's state rules the action out, whoever asks."""
    return next(filter(None, (rule(run) for rule in _RULES.get(action, ()))), None)


def check(run: Run, action: Action) -> None:
    if reason := why_not(run, action):
        raise Conflict(reason)


class Permissions:
    """What one user may do with some runs. It takes at most two queries, however many runs there are."""

    def __init__(self, user: User, runs: Iterable[Run]) -> None:
        runs = list(runs)
        self._user = user
        versions = LadderVersion.objects.filter(ladder__in=readable_ladders(user)).select_related("ladder__owner")
        self._versions = versions.only("ladder").in_bulk({run.version_id for run in runs} - {None})
        parents = Run.objects.readable_by(user).only("id")
        self._parents = parents.in_bulk({run.parent_id for run in runs} - {None})

    def ladder(self, run: Run) -> Ladder | None:
        """The saved ladder that it ran, if the user can still read it. Never another that has taken its name."""
        return version.ladder if (version := self._versions.get(run.version_id)) else None

    def why_not(self, run: Run, action: Action) -> str | None:
        return self._why_not_this_user(run, action) or why_not(run, action)

    def _why_not_this_user(self, run: Run, action: Action) -> str | None:
        match action:
            case Action.RUN_AGAIN | Action.OPEN_LADDER:
                return self._why_no_ladder(run)
            case Action.EDIT_LADDER if (ladder := self.ladder(run)) and ladder.owner_id != self._user.pk:
                return f"Only {ladder.owner} can edit this ladder."
            case Action.EDIT_LADDER:
                return self._why_no_ladder(run)
            case Action.OPEN_PARENT:
                return self._why_no_parent(run)
            case Action.REPLAY_LIVE:
                return self._why_no_parent(run) or self._why_no_ladder(run)
        return READ_ONLY if action in _OWNER_RULES and not can_control(self._user, run) else None

    def _why_no_ladder(self, run: Run) -> str | None:
        if self.ladder(run):
            return None
        if run.imported_from:
            return "This run was imported, so its ladder is not saved in this studio."
        if run.version_number is None:
            return "This run's ladder came from a file, and is not saved in this studio."
        return "This run's ladder has been deleted, or is not shared with you."

    def _why_no_parent(self, run: Run) -> str | None:
        if run.parent_id is None:
            return "This run has no parent in this studio."
        return None if run.parent_id in self._parents else "The original run is not shared with you."
