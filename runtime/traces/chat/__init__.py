"""A run as a chat completion: the trace text, the answer, and the events that an OpenAI client may see."""

from runtime.traces.chat.completion import Completion, Delta, Ending, Failure

__all__ = ["Completion", "Delta", "Ending", "Failure"]
