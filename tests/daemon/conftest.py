import copy

import pytest

from readroom_daemon.answering.answer import Cost, Question, Retract, Text
from readroom_daemon.answering.loop import Agent
from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.core.settings import LimitSettings, ModelSettings
from readroom_daemon.llm.choice import choose_model
from readroom_daemon.llm.models import Models
from readroom_daemon.llm.ollama.backend import OllamaBackend
from readroom_daemon.llm.queue import FairQueue
from readroom_daemon.tools.registry import tools_for
from readroom_sandbox.protocol.evidence import Evidence, GatherEvidence
from readroom_sandbox.protocol.tools import FileText, Hit, Passage, ReadFile, SearchResult
from readroom_sandbox.protocol.wire import Refusal, RefusedError


class Shelf:
    """A toolbox over a few files in memory."""

    tools = tools_for([])

    def __init__(self):
        self.files = {
            "shop/tax.py": "RATE = 0.19\n\ndef tax(net):\n    return net * RATE",
            "shop/cart.py": "\n".join(f"item_{number} = {number}" for number in range(1, 2001)),
        }
        self.evidence = ["shop/tax.py"]
        self.gathered = []
        self.ran = []
        self.rejected = []

    async def run(self, call):
        if isinstance(call, GatherEvidence):
            self.gathered.append(call)
            texts = {path: self.files[path] for path in self.evidence}
            return Evidence([Passage(path, 1, t.count("\n") + 1, t) for path, t in texts.items()])
        self.ran.append(call)
        return self._read(call) if isinstance(call, ReadFile) else self._search(call)

    async def note_rejected(self, tool, arguments):
        self.rejected.append(tool)

    def _read(self, call):
        if call.path not in self.files:
            raise RefusedError(Refusal("not_found", "There is no such file."))
        lines = self.files[call.path].split("\n")
        end = min(call.end_line or len(lines), len(lines))
        text = "\n".join(lines[call.start_line - 1 : end])
        return FileText(call.path, call.start_line, end, len(lines), text, complete=True)

    def _search(self, call):
        hits = [
            Hit(path, number, line)
            for path, text in self.files.items()
            for number, line in enumerate(text.split("\n"), start=1)
            if call.query in line
        ]
        return SearchResult(hits, len(hits), complete=True)


class Desk:
    """One user's conversation with an agent."""

    def __init__(self, backend, settings, limits):
        self.settings = settings
        self.models = Models(backend, settings.name)
        self.queue = FairQueue(settings.parallel, limits.queue)
        self.agent = Agent(self.models, self.queue, limits)
        self._seat("alice")

    def _seat(self, user):
        self.user = user
        self.shelf = Shelf()
        self.conversation = Conversation()
        self.events = []

    def colleague(self, user):
        (other := copy.copy(self))._seat(user)
        return other

    async def ask(self, text="What is the tax rate?", model=None):
        self._costs = []
        self.events.clear()
        question = Question(self.user, text, choose_model(self.settings, model), self.conversation)
        answer, self.conversation = await self.agent.answer(
            question, self.shelf, self.events.append, self._costs.append
        )
        assert self.on_screen == answer.answer
        return answer

    @property
    def cost(self):
        return sum(self._costs, Cost())

    @property
    def on_screen(self):
        text = ""
        for event in self.events:
            text = "" if isinstance(event, Retract) else text
            text += event.text if isinstance(event, Text) else ""
        return text

    @property
    def ever_streamed(self):
        return "".join(event.text for event in self.events if isinstance(event, Text))


@pytest.fixture
async def open_desk(ollama):
    backends = []

    def open_desk(model=None, **limits):
        settings = ModelSettings(**model or {})
        backends.append(OllamaBackend(ollama.url, settings))
        return Desk(backends[-1], settings, LimitSettings(**limits))

    yield open_desk
    for backend in backends:
        await backend.aclose()


@pytest.fixture
def desk(open_desk):
    return open_desk()
