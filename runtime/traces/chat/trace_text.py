"""Nodes that write at once, as one text that only grows."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Speech:
    """What one node adds to the text. That depends on its own events alone, never on when its turn comes."""

    step_heading: str
    heading: str
    held: str = ""
    started: bool = False
    heard: bool = False
    ended: bool = False
    mid_line: bool = False

    def say(self, text: str) -> None:
        self.held += text
        self.mid_line = not text.endswith("\n")

    def mark(self, note: str, *, end: str = "") -> None:
        self.say(("\n" if self.mid_line else "") + f"[{note}]{end}")

    def take(self, *, whole_lines: bool) -> str:
        cut = (whole_lines and not self.ended and self.held.rfind("\n") + 1) or len(self.held)
        text, self.held = self.held[:cut], self.held[cut:]
        return text


class TraceText:
    """The open step's part of the text. Tell its speeches what happens, then call `take`.

    A step's nodes speak in number order. A group's children take turns, changing at a line end or a node's end.
    """

    def __init__(self) -> None:
        self.speeches: dict[tuple[str, int], Speech] = {}
        self._queues: dict[str, deque[Speech]] = {}
        """By step; the step that has waited longest is first."""
        self._unheard: dict[str, str] = {}
        self._speaker: Speech | None = None
        self._speaking_step: str | None = None
        self._written: list[str] = []
        self._tail = "\n\n"

    def open(self, step_id: str, heading: str, nodes: Iterable[tuple[int, str]], *, alone: bool) -> None:
        """`nodes` are numbers with their headings. A step that is `alone` is announced at once."""
        speeches = {(step_id, number): Speech(heading, node_heading) for number, node_heading in nodes}
        self.speeches |= speeches
        self._queues[step_id] = deque(speeches.values())
        if alone:
            self._speaking_step = step_id
            self._write(heading)
        else:
            self._unheard[step_id] = heading

    def close(self) -> None:
        """No more will come from the open step."""
        for speech in self.speeches.values():
            if speech.started and not speech.ended:
                speech.mark("cut short")
            speech.ended = True
        self._pass_turns()
        for heading in self._unheard.values():
            self._write(heading)
        self.speeches, self._queues, self._unheard = {}, {}, {}
        self._speaker = self._speaking_step = None

    def take(self) -> str:
        """The text that can now follow what was taken before."""
        self._pass_turns()
        text, self._written = "".join(self._written), []
        return text

    def _pass_turns(self) -> None:
        while ready := [step_id for step_id, queue in self._queues.items() if queue and self._has_news(queue[0])]:
            step_id = ready[0]
            if not self._tail.endswith("\n"):
                if self._speaking_step not in ready:
                    return
                step_id = self._speaking_step
            queue = self._queues[step_id] = self._queues.pop(step_id)
            self._speak(step_id, queue[0], others_wait=len(ready) > 1)
            if queue[0].ended:
                queue.popleft()

    def _has_news(self, speech: Speech) -> bool:
        # Blank lines are not worth taking the floor from another step.
        has_floor = speech is self._speaker or len(self._queues) == 1
        return speech.ended or bool(speech.held if has_floor else speech.held.strip())

    def _speak(self, step_id: str, speech: Speech, *, others_wait: bool) -> None:
        text = speech.take(whole_lines=others_wait)
        if speech is not self._speaker:
            if not speech.started or (speech.heard and not text.strip()):
                return
            if self._tail != "\n\n":
                self._write("\n")
            self._write(("" if step_id == self._speaking_step else speech.step_heading) + speech.heading)
            self._speaker, self._speaking_step, speech.heard = speech, step_id, True
            self._unheard.pop(step_id, None)
        self._write(f"{text}\n\n" if speech.ended else text)

    def _write(self, text: str) -> None:
        self._written.append(text)
        self._tail = (self._tail + text[-2:])[-2:]
