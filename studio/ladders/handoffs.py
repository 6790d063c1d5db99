"""The ladders that a ladder can hand off to."""

from collections.abc import Iterator
from contextlib import suppress

from runtime.events import Program
from runtime.ladder import LadderId
from studio.accounts.models import User
from studio.ladders.library import find_version
from studio.ladders.models import LadderVersion
from studio.refusals import NotFound


def find_target(user: User, target_id: str, within: Program) -> LadderVersion:
    """`local/` means the author of the ladder that hands off, or for a ladder from a file, `user`."""
    author = LadderId.parse(within.id).author if within.id.startswith("@") else None
    return find_version(user, target_id, local=author)


def targets_of(user: User, program: Program) -> Iterator[tuple[str, LadderVersion]]:
    """Each that the user can read, after the id that names it."""
    for target_id in program.ladder.handoff_targets:
        with suppress(NotFound):
            yield target_id, find_target(user, target_id, program)


def reachable_versions(user: User, first: LadderVersion, *, only_through_shared: bool = False) -> list[LadderVersion]:
    """`first`, and those that it hands off to, directly or not."""
    reached = [first]
    for each in reached:  # It grows as handoffs are found.
        if each.ladder.shared or not only_through_shared:
            reached += {target for _, target in targets_of(user, each.program)} - set(reached)
    return reached


def sharing_warnings(version: LadderVersion) -> list[str]:
    """One for each private ladder that a shared one hands off to, directly or through other shared ones."""
    _, *targets = reachable_versions(version.ladder.owner, version, only_through_shared=True)
    return [
        f"{version.ladder} hands off to {target}, which is private. "
        "Other people's runs will fail there until you share it too."
        for target in sorted({each.ladder.ladder_id for each in targets if not each.ladder.shared})
    ]
