"""In whatever order nodes write, finish, fail or retry, the text is the same."""

import asyncio
import json
import re
from collections import defaultdict
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from runtime import events as ev
from runtime.engine.memory import MemoryLibrary
from runtime.run import Run
from runtime.traces.chat import Ending
from tests.support.chat import hear
from tests.support.engine import BUSY, REFUSED, FakeProvider
from tests.support.ladders import EXPERT, programs, steady_provider

TEXTS = st.lists(st.sampled_from(["a", "b c", "\n", "d\ne", "<", "/", "think>", "</think>"]), max_size=4).map("".join)
NODES = st.lists(st.tuples(st.lists(TEXTS, min_size=1, max_size=3), st.booleans()), min_size=2, max_size=4)
"""Each node's attempts, and whether the last one fails too."""
SHOWN = "timeline: circle, fields: [$N ]"


def script(model, prompt, nodes):
    for number, (attempts, fails) in enumerate(nodes, 1):
        replies = [[text, BUSY] for text in attempts[:-1]] + [[attempts[-1], *([REFUSED] if fails else [])]]
        model.on([prompt, f"N: {number}"], *replies)


def expected_text(attempts, fails):
    def marked(text, mark):
        return text + ("" if text[-1:] in ("", "\n") else "\n") + mark

    earlier = "".join(marked(text, f"[retry: attempt {n}]\n") for n, text in enumerate(attempts[:-1], 2) if text)
    return earlier + (marked(attempts[-1], "[failed]") if fails else attempts[-1])


def shuffled(log, random):
    """The log with tokens cut anew, and the first step's nodes in another order. Each node keeps its own order."""
    end = next(index for index, event in enumerate(log) if event.type == "calls_ended")
    before, lines = [], defaultdict(list)
    for event in log[:end]:
        if not isinstance(data := event.data, ev.AboutNode):
            before.append(event)
        elif isinstance(data, ev.Token):
            cut = random.randrange(len(data.text))
            pieces = [data.model_copy(update={"text": text}) for text in (data.text[:cut], data.text[cut:]) if text]
            lines[data.step_id, data.node_number] += [replace(event, data=piece) for piece in pieces]
        else:
            lines[data.step_id, data.node_number].append(event)
    turns = [key for key, events in lines.items() for _ in events]
    random.shuffle(turns)
    return [*before, *(lines[key].pop(0) for key in turns), *log[end:]]


def play(model, first_step, mode="reasoning"):
    source = f"exit: z\ntrace: {{ mode: {mode} }}\nsteps: [{first_step}, {{ id: z, systemPrompt: Z }}]"
    return asyncio.run(model.play(source)).log


@given(NODES, st.sampled_from(["reasoning", "inline"]), st.randoms(use_true_random=True))
def test_nodes_come_in_number_order_in_both_forms(nodes, mode, random):
    script(model := FakeProvider(), "DRAFT", nodes)
    log = play(model, f"{{ id: d, nodes: {len(nodes)}, {SHOWN}, systemPrompt: DRAFT }}", mode)
    text = "## d\n\n" + "".join(f"### Node {n}\n\n{expected_text(*node)}\n\n" for n, node in enumerate(nodes, 1))
    answer = "" if all(fails for _, fails in nodes) else "z"
    defused = re.sub("<(?=/?think)", "&lt;", text)
    expected = (answer, text) if mode == "reasoning" else (f"<think>\n{defused}</think>\n\n{answer}", "")
    for streamed in (True, False):
        heard = hear(shuffled(log, random), streamed=streamed)
        assert (heard.content, heard.reasoning) == expected


@settings(max_examples=60)
@given(NODES, NODES, st.randoms(use_true_random=True))
def test_a_groups_children_take_turns_by_whole_lines_under_their_own_headings(left, right, random):
    model, children = FakeProvider(), {"x": left, "y": right}
    for id, nodes in children.items():
        script(model, id.upper(), nodes)
    steps = (
        f"{{ id: {id}, nodes: {len(nodes)}, {SHOWN}, systemPrompt: {id.upper()} }}" for id, nodes in children.items()
    )
    log = play(model, f"{{ id: g, type: group, steps: [{', '.join(steps)}] }}")

    spoken = {"x": {}, "y": {}}
    for line in filter(None, hear(shuffled(log, random)).reasoning.split("\n")):
        if line.startswith("## g / "):
            step, lines = spoken[line[-1]], None
        elif line.startswith("### Node "):
            assert int(line[-1]) >= max(step, default=0)
            lines = step.setdefault(int(line[-1]), [])
        else:
            lines.append(line)
    for id, nodes in children.items():
        assert spoken[id] == {n: [*filter(None, expected_text(*node).split("\n"))] for n, node in enumerate(nodes, 1)}


@settings(max_examples=60)
@given(programs(), st.integers(0, 99), st.sampled_from(["reasoning", "inline"]))
def test_no_ladder_ends_a_stream_with_a_wrong_answer(program, salt, mode):
    source = json.loads(program.source) | {"trace": {"mode": mode}}
    for top in source["steps"]:
        for step in top.get("steps", [top]):
            step["timeline"] = "circle"

    async def finish():
        catalog = steady_provider(salt, flaky=True).catalog
        run = Run.start(ev.Program.read(json.dumps(source)), "hello", catalog, library=MemoryLibrary([EXPERT]))
        return run.log, (await run.finish()).ending

    log, ending = asyncio.run(finish())
    streamed, whole = hear(log), hear(log, streamed=False)
    if isinstance(streamed.outcome, Ending):
        assert streamed.content.rpartition("</think>\n\n")[2] == ending.output
        assert (streamed.content, streamed.reasoning) == (whole.content, whole.reasoning)
    assert streamed.outcome == whole.outcome or streamed.outcome.code == "answer_changed"
