"""Reading a run's values: outputs, inputs and slate files, each with where it came from."""

from collections.abc import Iterable
from dataclasses import dataclass

from runtime.engine.state import Node, RunState, Visit
from runtime.events import NodeOrigin, PlainOrigin, SlateFile, SlateOrigin, Value
from runtime.ladder import NodeNumber, SlateRef, Source, StepRef
from runtime.ladder.inputs import default_inputs
from runtime.wire import as_text


def joined(values: Iterable[Value]) -> Value | None:
    if not (values := list(values)):
        return None
    origins = [origin for value in values for origin in value.origins]
    return Value(text="\n\n".join(value.text for value in values), origins=origins)


def output_of(visit: Visit, node: Node) -> Value:
    origin = NodeOrigin(
        depth=visit.depth, loop_index=visit.loop, step_id=visit.step.id, visit=visit.number, node_number=node.number
    )
    return Value(text=node.output, origins=[origin])


def survivors_of(visit: Visit) -> list[Value]:
    return [output_of(member, node) for member in visit.members for node in member.survivors]


@dataclass(frozen=True, slots=True)
class Reader:
    """Reads on behalf of one node of `visit`, or with no `number` on behalf of the step as a whole."""

    state: RunState
    visit: Visit
    number: int | None = None

    def source(self, source: Source) -> Value | None:
        """One text, or None if there is nothing there."""
        match source:
            case StepRef():
                return self.ingest(source)
            case SlateRef():
                return joined(self.slate(source))
            case "previous":
                return joined(survivors_of(self.visit.previous)) if self.visit.previous else None
            case "output":
                nodes = self.visit.survivors or self.visit.having("done")
                return joined(output_of(self.visit, node) for node in nodes)
        if source.startswith("input."):
            return self.input(source)
        return Value(text=source, origins=[PlainOrigin(kind="literal")])

    def input(self, name: str) -> Value:
        key = name.removeprefix("input.")
        instance = self.state.instance
        # A fork's new version may declare an input that the run began without.
        text = instance.inputs[key] if key in instance.inputs else default_inputs(instance.ladder).get(key, "")
        return Value(text=text, origins=[PlainOrigin(kind="input", key=key)])

    def item(self) -> Value:
        assert self.visit.items is not None
        assert self.number is not None
        return Value(text=self.visit.items[self.number - 1], origins=[PlainOrigin(kind="item")])

    def each(self, source: Source) -> list[Value]:
        """What `source` joins into one text."""
        if isinstance(source, StepRef):
            return self._outputs(source)
        if source == "previous":
            return survivors_of(self.visit.previous) if self.visit.previous else []
        return [value] if (value := self.source(source)) else []

    def ingest(self, ref: StepRef) -> Value | None:
        return joined(self._outputs(ref))

    def _outputs(self, ref: StepRef) -> list[Value]:
        values = []
        for source in self._visits(ref):
            if ref.node_ref is None and source.step.type == "sequential":
                values += self._pick(ref, source, None)[-1:]
            else:
                values += self._pick(ref, source, self.number if self._pairs(ref, source) else self._number(ref))
        return values

    def ingest_all(self, ref: StepRef) -> list[Value]:
        return [value for source in self._visits(ref) for value in self._pick(ref, source, self._number(ref))]

    def lost_partner(self, ref: StepRef) -> Node | None:
        """The node with the reader's own number that `ref` would read, had it survived."""
        for source in self._visits(ref):
            if self.number in source.nodes and (ref.node_ref == "current" or self._pairs(ref, source)):
                return source.nodes[self.number]
        return None

    def slate(self, ref: SlateRef) -> list[Value]:
        files = [
            file
            for file in self.state.files
            if (file.slate, file.folder) == (ref.slate, ref.folder) and ref.file in (None, file.file)
        ]
        if ref.file is None and ref.metatag in ("index", "tree"):
            index = [{"name": file.file, "size": len(file.content)} for file in files]
            return [Value(text=as_text(index), origins=[SlateOrigin(slate=ref.slate, folder=ref.folder)])]
        return [
            Value(
                text=as_text(readable[ref.metatag]),
                origins=[SlateOrigin(slate=ref.slate, folder=ref.folder, file=file.file, metatag=ref.metatag)],
            )
            for file in files
            if ref.metatag in (readable := self._readable(file))
        ]

    def _readable(self, file: SlateFile) -> dict[str | None, object]:
        clock = self.state.clock
        own = {"created": file.created or clock, "modified": file.modified or clock, "size": len(file.content)}
        return {None: file.content} | own | file.metatags

    def _visits(self, ref: StepRef) -> list[Visit]:
        loop = self.visit.loop
        named = {"current": [loop], "previous": [loop - 1], "accumulate": list(range(loop))}
        loops = [ref.loop_ref] if isinstance(ref.loop_ref, int) else named[ref.loop_ref]
        if loops == [loop] and ref.step_id == self.visit.step.id and self.visit.step.type == "sequential":
            return [self.visit]
        results = self.state.instance.results
        return [results[loop, ref.step_id] for loop in loops if (loop, ref.step_id) in results]

    def _pairs(self, ref: StepRef, source: Visit) -> bool:
        """Whether, with no `nodeRef`, each node of the reader takes the source's node of the same number."""
        steps = (self.visit.step, source.step)
        parallel = all(step.is_parallel and (step.nodes is not None or step.for_each) for step in steps)
        return ref.node_ref is None and parallel and self.visit.nodes.keys() <= source.nodes.keys()

    def _number(self, ref: StepRef) -> int | None:
        match ref.node_ref:
            case NodeNumber(node=number):
                return number
            case "current":
                return self.number
            case "previous":
                return (self.number or 1) - 1
        return None

    def _pick(self, ref: StepRef, source: Visit, number: int | None) -> list[Value]:
        numbers = list(source.nodes) if number is None else [number]
        if ref.survivors_of:
            judge = self.state.instance.results.get((source.loop, ref.survivors_of))
            numbers = [each for each in numbers if judge and judge.survived(each)]
        return [output_of(source, source.nodes[each]) for each in numbers if source.survived(each)]
