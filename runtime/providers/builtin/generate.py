"""Runs a converted model. Everything here blocks, so it belongs on a thread."""

import atexit
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from ctranslate2 import GenerationStepResult, Generator
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from runtime.providers.port import Call, Message, ProviderError, Reply, Usage

# The models take 8,192 tokens, but reading a prompt takes memory by the square of its length.
MAX_PROMPT_TOKENS = 2048
_SHORT_PROMPT_TOKENS = 768
MAX_REPLY_TOKENS = 2048
_LONGEST_PROMPT = 100 * MAX_PROMPT_TOKENS  # In characters: past this, there is no need to count tokens.
_TEMPERATURE = 0.7
_SYSTEM = "You are a helpful assistant. Answer briefly."
_START, _END = "<|im_start|>", "<|im_end|>"


class LoadedModel:
    def __init__(self, folder: Path, calls_at_once: int) -> None:
        # A thread for each call, all sharing the weights. A second thread would not make one call faster.
        self._generator = Generator(str(folder), inter_threads=calls_at_once, intra_threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # A prompt that spells out a control token stays text.
        self._reading_long_prompt = threading.Lock()
        # The generator's threads call into Python, and abort the process if they outlive the interpreter.
        atexit.register(delattr, self, "_generator")

    def generate(self, call: Call, on_text: Callable[[str], None], stop: threading.Event) -> Reply:
        prompt = self._chat(call.messages)
        if len(prompt) > MAX_PROMPT_TOKENS:
            raise ProviderError(
                f"The prompt is longer than the {MAX_PROMPT_TOKENS:,} tokens of the built-in model's context. "
                "Shorten it, or set up a provider with a larger model."
            )
        decoder, reading = DecodeStream(skip_special_tokens=True), ExitStack()

        def on_token(step: GenerationStepResult) -> bool:
            reading.close()
            if not stop.is_set() and (text := decoder.step(self._tokenizer, step.token_id)):
                on_text(text)
            return stop.is_set()

        with reading:
            if len(prompt) > _SHORT_PROMPT_TOKENS:  # Each takes up to a gigabyte until its first token.
                reading.enter_context(self._reading_long_prompt)
            reply = [] if stop.is_set() else self._sample(prompt, call, on_token)
        return Reply("stop" if reply[-1:] == [_END] else "length", Usage.of(len(prompt), len(reply)))

    def _sample(self, prompt: list[str], call: Call, on_token: Callable[[GenerationStepResult], bool]) -> list[str]:
        temperature = _TEMPERATURE if call.temperature is None else call.temperature
        [result] = self._generator.generate_batch(
            [prompt],
            max_length=min(call.max_tokens, MAX_REPLY_TOKENS),
            include_prompt_in_result=False,
            return_end_token=True,
            sampling_topk=40 if temperature > 0 else 1,
            sampling_temperature=temperature or 1,
            repetition_penalty=1.05,
            callback=on_token,
        )
        return list(result.sequences[0])

    def _chat(self, messages: Sequence[Message]) -> list[str]:
        def tokens(text: str) -> list[str]:
            return list(self._tokenizer.encode(text).tokens)

        def turn(role: str, text: str) -> list[str]:
            return [_START, *tokens(f"{role}\n{text}"), _END, *tokens("\n")]

        chat = [] if messages[0].role == "system" else turn("system", _SYSTEM)
        for message in messages:
            if len(chat) <= MAX_PROMPT_TOKENS:  # Past that the prompt is refused, however much more there is.
                chat += turn(message.role, message.content[:_LONGEST_PROMPT])
        return [*chat, _START, *tokens("assistant\n")]
