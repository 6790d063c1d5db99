"""Save to ladder: a change to a step that was tried in a run becomes the ladder's next version."""

from dataclasses import dataclass
from functools import partial

from runtime.events import Program
from runtime.ladder import Step
from runtime.ladder.editing.steps import Changes, StepEditError, edit_step, editable_values
from runtime.ladder.wording import quote
from studio import compute
from studio.accounts.models import User
from studio.diffs.lines import line_diff
from studio.ladders import library
from studio.ladders.models import Ladder, LadderVersion
from studio.refusals import Conflict, Forbidden, Invalid
from studio.runs.models import Run
from studio.runs.save_step.schemas import SavedStep, SaveStepRequest, StepEditPreview, StepEditRequest
from studio.runs.storage.reading import load_state

READS_PER_EDIT = 5
"""About how many times an edit parses the source."""


@dataclass(frozen=True)
class _Edit:
    ran: LadderVersion
    ran_step: Step
    changes: Changes
    """Only what differs from the step that ran, so that an untouched key never reverts a later edit."""

    def step_in(self, version: LadderVersion) -> Step:
        step = version.program.ladder.steps_by_id.get(self.ran_step.id)
        if step is None:
            raise Invalid(
                f"The step {quote(self.ran_step.id)} is no longer in {version}. It was removed or given another id. "
                "Make this change in the editor."
            )
        _check_editable(step)
        return step

    def changes_to(self, version: LadderVersion) -> Changes:
        if changes := _differences(self.changes, self.step_in(version)):
            return changes
        raise Invalid(f"There is nothing to save: {version} already has this change.")

    def applied_to(self, version: LadderVersion) -> str:
        work = partial(edit_step, version.source, self.ran_step.id, self.changes_to(version), library.maxima())
        effort = READS_PER_EDIT * (len(version.source) + len(str(self.changes)))
        try:
            return compute.for_user(version.ladder.owner_id, work, effort)
        except StepEditError as error:
            raise Invalid(str(error)) from None


def preview_step(user: User, run: Run, request: StepEditRequest) -> StepEditPreview:
    edit = _find_edit(user, run, request)
    latest = edit.ran.ladder.versions.all()[0]
    source, step, keys = edit.applied_to(latest), edit.step_in(latest), list(edit.changes_to(latest))
    changed_since = _differences(editable_values(step), edit.ran_step)
    overwrites = [key for key in keys if key in changed_since]
    step_changed = step.model_dump() != edit.ran_step.model_dump()
    notices = []
    if step_changed:
        effect = f"Saving replaces its newer {' and '.join(overwrites)}." if overwrites else "Saving keeps that change."
        notices.append(f"This step has changed between v{edit.ran.number}, which ran, and v{latest.number}. {effect}")
    return StepEditPreview(
        ladder_id=latest.ladder.ladder_id,
        url=latest.ladder.get_absolute_url(),
        step_name=step.name,
        ran_version=edit.ran.number,
        base=latest.number,
        keys=keys,
        diff=line_diff(latest.source, source),
        step_changed=step_changed,
        overwrites=overwrites,
        notices=notices,
    )


def save_step(user: User, run: Run, request: SaveStepRequest) -> SavedStep:
    edit = _find_edit(user, run, request)
    ladder = edit.ran.ladder
    base = ladder.versions.filter(number=request.base).first()
    if base is None:
        raise Invalid(f"{ladder} has no version {request.base}. Send the `base` that the preview gave.")
    # Applied to `base`, a repeated request gives the latest version's text, and so makes no other.
    saved = library.save_ladder(user, ladder.name, edit.applied_to(base), base=base.number)
    return SavedStep(ladder_id=ladder.ladder_id, version=saved.number, url=ladder.get_absolute_url())


def _find_edit(user: User, run: Run, request: StepEditRequest) -> _Edit:
    if run.imported_from:
        raise Invalid("This run was imported, so its ladder is not saved here. Make this change in the editor.")
    if not 1 <= request.at <= run.last_seq:
        raise Invalid(f"`at` must be the seq of one of this run's {run.last_seq} events, and {request.at} is not.")
    program = load_state(run, request.at).instance.program
    ran = _saved_version(user, program)
    step = program.ladder.steps_by_id.get(request.step_id)
    if step is None:
        raise Invalid(f"At event {request.at} the run was in {ran}, which has no step {quote(request.step_id)}.")
    _check_editable(step)
    changes = _differences(request.changes.given, step)
    if not changes:
        raise Invalid("There is nothing to save: the instruction and settings are those of the version that ran.")
    return _Edit(ran, step, changes)


def _saved_version(user: User, program: Program) -> LadderVersion:
    if program.version is None:
        raise Invalid("This ladder was run from a file, and is not saved in the studio. Make this change in the file.")
    if not user.is_author_of(program.id):
        raise Forbidden(f"Only its author can change {program.id}. Duplicate it to get a ladder of your own.")
    ladder = Ladder.objects.for_id(program.id, program)
    # Another ladder may have taken the name of one that was deleted.
    if ladder and (version := ladder.versions.filter(number=program.version, source=program.source).first()):
        return version
    raise Conflict(f"{program.id} has been deleted since this run, so there is no ladder to save to.")


def _check_editable(step: Step) -> None:
    if not step.calls_model:
        raise Invalid(f"The step {quote(step.id)} calls no model, so it has no instruction or settings to save.")
    if step.dynamic:
        raise Invalid(
            f"The step {quote(step.id)} is dynamic: another step writes its instruction at run time. "
            "Change that step instead."
        )


def _differences(values: Changes, step: Step) -> Changes:
    present = editable_values(step)
    # An empty box stands for a step with no instruction.
    return {
        key: value for key, value in values.items() if value != present[key] and (value, present[key]) != ("", None)
    }
