from runtime.events import AboutNode
from tests.folds.event_types import TARGET, Declarations, generate


def test_the_browsers_event_types_are_current():
    assert TARGET.read_text() == generate(), "Run: python -m tests.folds.event_types"


def test_a_key_that_stored_events_may_lack_is_optional():
    class NodeFailed(AboutNode):
        message: str
        added_later: list[int | None] = []

    declarations = Declarations()
    declarations.type_of(NodeFailed)
    assert "  message: string;\n  addedLater?: (number | null)[];\n" in declarations.interfaces["NodeFailed"]
    assert "  turn?: number;" in declarations.interfaces["AboutNode"]
    assert "  groupId: string | null;" in declarations.interfaces["AboutStep"]
