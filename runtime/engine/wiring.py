"""Choosing a runner's ports: for a live run, a dry run or a replay."""

from collections.abc import Callable
from typing import NamedTuple

from runtime.engine.calls.attempts import ProviderReplies
from runtime.engine.calls.host import Host
from runtime.engine.calls.replies import DryRunReplies, KeptReplies, ReplySource
from runtime.engine.debugger.pausing import LiveDebugger, fail_blocked, pause_blocked
from runtime.engine.debugger.recorded_tools import RecordedToolbox
from runtime.engine.debugger.recording import Recording
from runtime.engine.debugger.replay import RecordedLibrary, RecordedReplies, ReplayDebugger
from runtime.engine.memory import FixedHost, UnlimitedResources
from runtime.engine.ports import Debugger, Journal, Library, Resources
from runtime.engine.runner import Runner
from runtime.engine.state import RunState
from runtime.providers.catalog import Catalog
from runtime.tools.port import NoTools, Toolbox


class Ports(NamedTuple):
    """Those that an experiment changes for its trials."""

    library: Library
    replies: ReplySource
    debugger: Debugger


def runner_for(
    state: RunState,
    journal: Journal,
    library: Library,
    catalog: Catalog,
    recording: Recording | None = None,
    resources: Resources | None = None,
    host: Host | None = None,
    toolbox: Toolbox | None = None,
    adjust: Callable[[Ports], Ports] | None = None,
) -> Runner:
    """With a `recording` the run is a replay, which never pauses. A `host` may change the `catalog` meanwhile."""
    host, toolbox = host or FixedHost(catalog), toolbox or NoTools()
    replies: ReplySource = DryRunReplies() if state.options.dry_run else KeptReplies(ProviderReplies(state, host))
    debugger: Debugger = LiveDebugger(journal)
    if recording:
        replies = recorded = RecordedReplies(recording, replies if recording.live else None)
        library, debugger = RecordedLibrary(recording, state, library), ReplayDebugger(recording, recorded, catalog)
        toolbox = RecordedToolbox(recording, toolbox)
    if adjust:
        library, replies, debugger = adjust(Ports(library, replies, debugger))
    when_blocked = fail_blocked if recording else pause_blocked
    resources = resources or UnlimitedResources()
    return Runner(state, journal, library, host, replies, debugger, resources, toolbox, when_blocked)
