"""Merges the output of parallel nodes into one append-only text."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class NodeText:
    """One node's buffered text. It depends only on the node's own events, never on when it is flushed."""

    step_heading: str
    heading: str
    buffer: str = ""
    started: bool = False
    heading_written: bool = False
    ended: bool = False
    mid_line: bool = False
    attempt_has_text: bool = False

    def append(self, text: str) -> None:
        self.buffer += text
        self.mid_line = not text.endswith("\n")

    def mark(self, note: str, *, end: str = "") -> None:
        self.append(("\n" if self.mid_line else "") + f"[{note}]{end}")

    def take(self, *, whole_lines: bool) -> str:
        cut = (whole_lines and not self.ended and self.buffer.rfind("\n") + 1) or len(self.buffer)
        text, self.buffer = self.buffer[:cut], self.buffer[cut:]
        return text


class TraceText:
    """The current step's part of the text. Update its `nodes` as events arrive, then call `take`.

    A step's nodes are written in number order. A group's children alternate, switching at the end of a line or node.
    """

    def __init__(self) -> None:
        self.nodes: dict[tuple[str, int], NodeText] = {}
        self._queues: dict[str, deque[NodeText]] = {}
        """By step; the step that has waited longest is first."""
        self._pending_headings: dict[str, str] = {}
        self._current_node: NodeText | None = None
        self._current_step: str | None = None
        self._written: list[str] = []
        self._tail = "\n\n"

    def open(self, step_id: str, heading: str, nodes: Iterable[tuple[int, str]], *, alone: bool) -> None:
        """`nodes` are numbers with their headings. A step that runs `alone` has its heading written at once."""
        opened = {(step_id, number): NodeText(heading, node_heading) for number, node_heading in nodes}
        self.nodes |= opened
        self._queues[step_id] = deque(opened.values())
        if alone:
            self._current_step = step_id
            self._write(heading)
        else:
            self._pending_headings[step_id] = heading

    def close(self) -> None:
        """End the current step and flush all its text."""
        for node_text in self.nodes.values():
            if node_text.started and not node_text.ended:
                node_text.mark("cut short")
            node_text.ended = True
        self._flush()
        for heading in self._pending_headings.values():
            self._write(heading)
        self.nodes, self._queues, self._pending_headings = {}, {}, {}
        self._current_node = self._current_step = None

    def take(self) -> str:
        """The text that can now follow what was taken before."""
        self._flush()
        text, self._written = "".join(self._written), []
        return text

    def _flush(self) -> None:
        while ready := [step_id for step_id, queue in self._queues.items() if queue and self._is_ready(queue[0])]:
            step_id = ready[0]
            if not self._tail.endswith("\n"):
                if self._current_step not in ready:
                    return
                step_id = self._current_step
            queue = self._queues[step_id] = self._queues.pop(step_id)
            self._write_node(step_id, queue[0], others_waiting=len(ready) > 1)
            if queue[0].ended:
                queue.popleft()

    def _is_ready(self, node_text: NodeText) -> bool:
        # Do not interrupt another step just to write blank lines.
        is_current = node_text is self._current_node or len(self._queues) == 1
        return node_text.ended or bool(node_text.buffer if is_current else node_text.buffer.strip())

    def _write_node(self, step_id: str, node_text: NodeText, *, others_waiting: bool) -> None:
        text = node_text.take(whole_lines=others_waiting)
        if node_text is not self._current_node:
            if not node_text.started or (node_text.heading_written and not text.strip()):
                return
            if self._tail != "\n\n":
                self._write("\n")
            self._write(("" if step_id == self._current_step else node_text.step_heading) + node_text.heading)
            self._current_node, self._current_step, node_text.heading_written = node_text, step_id, True
            self._pending_headings.pop(step_id, None)
        self._write(f"{text}\n\n" if node_text.ended else text)

    def _write(self, text: str) -> None:
        self._written.append(text)
        self._tail = (self._tail + text[-2:])[-2:]
