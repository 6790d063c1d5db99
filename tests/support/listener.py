import asyncio


class Heard:
    """A listener that records the text and progress messages that a provider sends."""

    def __init__(self):
        self.pieces, self.messages = [], []
        self.began = asyncio.Event()
        self._got_message = asyncio.Event()

    def text(self, text, channel):
        assert text
        self.pieces.append((channel, text))
        self.began.set()

    def progress(self, message):
        self.messages.append(message)
        self._got_message.set()

    async def until_told(self, words):
        while not any(words in message for message in self.messages):
            self._got_message.clear()
            await self._got_message.wait()

    @property
    def output(self):
        return "".join(text for channel, text in self.pieces if channel == "output")

    @property
    def thinking(self):
        return "".join(text for channel, text in self.pieces if channel == "thinking")
