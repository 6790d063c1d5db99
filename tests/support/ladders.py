"""Hypothesis strategies for valid ladders that use the whole language, and a provider to run them on."""

import json
import zlib

from hypothesis import strategies as st

from runtime.events import Program
from tests.support.engine import BUSY, REFUSED, FakeProvider

FILE = {"slate": "M", "folder": "f", "file": "a"}
SLATES = [{"title": "M", "folders": [{"name": "f", "tokenLimit": 12, "files": [{"name": "a", "init": "start"}]}]}]
REPLIES = [
    "1",
    "3",
    "yes",
    "no",
    '{"fact": "grass is green"}',
    '{"systemPrompt": "DO", "nodes": 2}',
    "",
    ["two ", "parts"],
]
EXPERT = Program.read(
    json.dumps(
        {
            "name": "Expert",
            "exit": "e",
            "slates": SLATES,
            "steps": [{"id": "e", "fields": [{"name": "Q", "type": "text", "from": "input.context"}]}],
        }
    ),
    "local/expert",
)


def steady_provider(salt, *, flaky=False):
    """Its reply depends on the prompt alone, so that two runs can be compared."""
    replies = [*REPLIES, *REPLIES, REFUSED, *([["cut ", BUSY]] if flaky else [])]
    provider = FakeProvider()
    provider.on("", lambda prompt: replies[zlib.crc32(f"{salt}{prompt}".encode()) % len(replies)])
    return provider


def _sources(earlier):
    return st.sampled_from(["previous", "input.context", "a literal", FILE, *({"stepId": id} for id in earlier)])


def _actions(tops, earlier):
    passed = st.lists(
        st.fixed_dictionaries({"to": st.just("Hint"), "from": st.just("output") | _sources(earlier)}), max_size=1
    )
    return st.one_of(
        st.sampled_from(["continue"] * 6 + ["abort", {"jump": {"ladderId": "local/expert"}}]),
        st.builds(lambda to, passed: {"jump": {"stepId": to, "passFields": passed}}, st.sampled_from(tops), passed),
        st.just({"write": {"to": FILE, "from": "output"}}),
    )


def _fields(earlier):
    plain = st.sampled_from([{"type": "slateRead", "from": FILE}, {"type": "text", "from": "input.context"}])
    if not earlier:
        return plain
    loop = {"loopRef": st.sampled_from(["current", "previous"])}
    ref = st.fixed_dictionaries({"stepId": st.sampled_from(earlier)}, optional=loop | {"nodeRef": st.just("current")})
    ingest = st.fixed_dictionaries({"type": st.just("ingest"), "from": ref}, optional={"fallback": _sources(earlier)})
    return plain | ingest | st.fixed_dictionaries({"type": st.just("multi_ingest"), "from": ref})


@st.composite
def _step(draw, id, tops, earlier):
    standing = [{"name": "N", "type": "nodeInfo"}, {"name": "Hint", "type": "text", "from": "input.hint"}]
    fields = [{"name": f"F{n}", **field} for n, field in enumerate(draw(st.lists(_fields(earlier), max_size=2)))]
    step = {"id": id, "systemPrompt": id.upper(), "fields": standing + fields}
    actions = _actions(tops, earlier)
    if draw(st.integers(0, 7)) == 7:
        return step | {"dynamic": True, "onInvalid": draw(actions)}
    counts = [
        2,
        3,
        *({"from": {"stepId": id, "pruned": True}} for id in earlier),
        *(f"{{{{{id}.output}}}}" for id in earlier),
    ]
    condition = st.sampled_from([{"contains": "e"}, {"integerRange": [1, 3]}, {"not": {"equals": "no"}}])
    gate = st.builds(
        lambda test, then, otherwise: {"if": {**test, "then": then, "else": otherwise}}, condition, actions, actions
    )
    optional = {
        "type": st.just("sequential"),
        "nodes": st.sampled_from(counts),
        "slateWrite": st.just({"to": FILE, "field": "fact", "match": {"type": "object", "required": ["fact"]}}),
    }
    step |= draw(st.fixed_dictionaries({}, optional=optional))
    match draw(st.integers(0, 9)):
        case 6:
            step |= {"output": {"schema": {"type": "object"}}}
        case 7:
            step |= {"messageFormat": "chat"}
        case 8:
            items = {"forEach": draw(st.sampled_from(["[]", '["a", 2, "e"]'])), "concurrency": 2, "nodes": None}
            step |= items | {"fields": [*step["fields"], {"name": "Item", "type": "item"}]}
        case 9:
            step |= {"type": "code", "systemPrompt": None, "code": '3 // (int(fields["N"]) - 2)'}
    return step | draw(st.just({}) | gate | st.fixed_dictionaries({"then": actions}))


@st.composite
def programs(draw):
    tops, steps, earlier = [f"s{n}" for n in range(draw(st.integers(1, 4)))], [], []
    for id in tops:
        if draw(st.integers(0, 3)) == 3:
            children = [draw(_step(f"{id}{letter}", tops, earlier)) for letter in "ab"]
            steps.append({"id": id, "type": "group", "steps": children})
        else:
            steps += (children := [draw(_step(id, tops, earlier))])
        earlier = [*earlier, *(child["id"] for child in children)]
    steps.append({"id": "end", "fields": [{"name": "V", **draw(_fields(earlier))}]})
    plain = [step for step in steps if "steps" not in step and "dynamic" not in step]
    if draw(st.booleans()):
        draw(st.sampled_from(plain))["recursion"] = {"maxDepth": draw(st.integers(1, 2))}
    budget = {
        "maxHops": draw(st.integers(1, 25).map(lambda n: 26 - n)),
        "maxLlmCalls": draw(st.sampled_from([60, 60, 9, 4])),
    }
    return Program.read(
        json.dumps({"name": "Made", "exit": "end", "slates": SLATES, "executionBudget": budget, "steps": steps})
    )
