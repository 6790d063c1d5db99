"""Choosing a runner's ports: for a live run, a dry run or a replay."""

from runtime.engine.calls.attempts import ProviderReplies
from runtime.engine.calls.replies import DryRunReplies, KeptReplies, ReplySource
from runtime.engine.debugger.pausing import LiveDebugger
from runtime.engine.debugger.recording import Recording
from runtime.engine.debugger.replay import RecordedLibrary, RecordedReplies, ReplayDebugger
from runtime.engine.memory import UnlimitedResources
from runtime.engine.ports import Debugger, Journal, Library, Resources
from runtime.engine.runner import Runner
from runtime.engine.state import RunState
from runtime.providers.catalog import Catalog


def runner_for(
    state: RunState,
    journal: Journal,
    library: Library,
    catalog: Catalog,
    recording: Recording | None = None,
    resources: Resources | None = None,
) -> Runner:
    """With a `recording` the run is a replay, which never pauses."""
    replies: ReplySource = DryRunReplies() if state.options.dry_run else KeptReplies(ProviderReplies(state))
    debugger: Debugger = LiveDebugger(journal)
    if recording:
        replies = recorded = RecordedReplies(recording, replies if recording.live else None)
        library, debugger = RecordedLibrary(recording, state, library), ReplayDebugger(recording, recorded, catalog)
    return Runner(state, journal, library, catalog, replies, debugger, resources or UnlimitedResources())
