"""What stops other people from running a shared ladder to its end."""

from contextlib import suppress

from runtime.ladder.gates import JumpAction
from studio.ladders.library import find_version
from studio.ladders.models import LadderVersion
from studio.refusals import NotFound


def sharing_warnings(version: LadderVersion) -> list[str]:
    """One for each private ladder that a shared one hands off to, directly or through other shared ones."""
    owner = version.ladder.owner
    reached = [version] if version.ladder.shared else []
    private = set()
    for each in reached:  # It grows as handoffs are found.
        for target_id in _targets(each):
            with suppress(NotFound):
                target = find_version(owner, target_id, local=each.ladder.owner.username)
                if not target.ladder.shared:
                    private.add(target.ladder.ladder_id)
                elif target not in reached:
                    reached.append(target)
    return [
        f"{version.ladder} hands off to {target}, which is private. "
        "Other people's runs will fail there until you share it too."
        for target in sorted(private)
    ]


def _targets(version: LadderVersion) -> set[str]:
    actions = (action for step in version.program.ladder.steps_by_id.values() for action in step.actions)
    return {action.jump.ladder_id for action in actions if isinstance(action, JumpAction) and action.jump.ladder_id}
