"""Choosing a runner's ports: for a live run, a dry run or a replay."""

from runtime.engine.calls.attempts import ProviderReplies
from runtime.engine.calls.replies import DryRunReplies, KeptReplies, ReplySource
from runtime.engine.debugger.pausing import LiveDebugger
from runtime.engine.debugger.recording import Recording
from runtime.engine.debugger.replay import RecordedLibrary, RecordedReplies, ReplayDebugger
from runtime.engine.ports import Journal, Library
from runtime.engine.runner import Runner
from runtime.engine.state import RunState
from runtime.providers.catalog import Catalog


def runner_for(
    state: RunState, journal: Journal, library: Library, catalog: Catalog, recording: Recording | None = None
) -> Runner:
    """With a `recording` the run is a replay, which never pauses."""
    replies: ReplySource = DryRunReplies() if state.options.dry_run else KeptReplies(ProviderReplies(state))
    if recording is None:
        return Runner(state, journal, library, catalog, replies, LiveDebugger(journal))
    recorded = RecordedReplies(recording, replies if recording.live else None)
    library, debugger = RecordedLibrary(recording, state, library), ReplayDebugger(recording, recorded, catalog)
    return Runner(state, journal, library, catalog, recorded, debugger)
