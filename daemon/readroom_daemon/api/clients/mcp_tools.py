"""The tools of the MCP server: the session's own, each with a repo to work on, and two more."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict

from readroom_daemon.answering.answer import Answer
from readroom_daemon.answering.sessionless import RepoRef, SessionlessClients
from readroom_daemon.api.clients.answers import ProgressReporter, as_markdown
from readroom_daemon.api.schemas import standalone_schema
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import InvalidError, ReadroomError
from readroom_daemon.core.notice import Notice
from readroom_daemon.repos.catalog import RepoList
from readroom_daemon.sessions.targets import Name
from readroom_daemon.tools.registry import TOOLS
from readroom_daemon.tools.rows import Rendering
from readroom_sandbox.protocol.tools import FileText
from readroom_sandbox.protocol.wire import Result

HINTS = {"readOnlyHint": True, "destructiveHint": False, "openWorldHint": False}
NAMES = ("list_repos", *TOOLS, "ask")


class ListRepos(Struct, frozen=True):
    """List the repos that you may read."""


class RepoArguments(Struct, frozen=True):
    """The arguments that say which repo a tool works on."""

    repo: Annotated[Name, Meta(description="A name from list_repos")]
    ref: Annotated[str, Meta(max_length=255, description="A branch, if not the default")] = ""


class Ask(RepoArguments, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Have the team's own model answer a question, with sources. Far slower than searching."""

    question: str


@dataclass(frozen=True)
class McpTools:
    """Lists and runs the tools for one caller."""

    clients: SessionlessClients
    caller: Caller

    async def described(self) -> list[object]:
        offered = await self.clients.offered_tools(self.caller)
        return [
            _described("list_repos", ListRepos, RepoList),
            *(
                _described(name, tool.call, tool.call.result, RepoArguments)
                for name, tool in offered.items()
            ),
            _described("ask", Ask, Answer),
        ]

    async def call(
        self, name: str, given: dict[str, Any], progress: ProgressReporter
    ) -> dict[str, Any]:
        """A refusal is a result too, so that the editor's model can read it and try again."""
        arguments = {key: value for key, value in given.items() if value is not None}
        try:
            text, result = await self._run(name, arguments, progress)
        except ReadroomError as error:
            return {"content": [{"type": "text", "text": error.message}], "isError": True}
        return {"content": [{"type": "text", "text": text}], "structuredContent": result}

    async def _run(
        self, name: str, arguments: dict[str, Any], progress: ProgressReporter
    ) -> tuple[str, object]:
        if name == "list_repos":
            listed = await self.clients.repos(self.caller)
            return "\n".join(each.name for each in listed.repos) or "You have no repos.", listed
        place = _checked(arguments, Ask if name == "ask" else RepoArguments)
        where = RepoRef(place.repo, place.ref or None)
        if isinstance(place, Ask):
            answer, scope = await self.clients.ask(self.caller, where, place.question, progress)
            answer = await as_markdown(answer, scope)
            return answer.answer, answer
        rest = {
            key: each
            for key, each in arguments.items()
            if key not in RepoArguments.__struct_fields__
        }
        result, notices = await self.clients.call_tool(self.caller, where, name, rest, progress)
        rendering = TOOLS[name].render(result, 0)
        text = "\n".join([rendering.text, *(f"[{notice.message}]" for notice in notices)])
        # Some editors give their model only the structured content, so it must say all the same.
        numbered = {"numbered_text": _numbered(rendering)} if isinstance(result, FileText) else {}
        return text, asdict(result) | numbered | {"notices": notices}


def _numbered(file: Rendering) -> str:
    return "\n".join(row.text for row in file.rows if row.span)


def _checked(arguments: dict[str, Any], kind: type[RepoArguments]) -> RepoArguments:
    try:
        return msgspec.convert(arguments, kind)
    except msgspec.ValidationError as error:
        raise InvalidError("invalid_arguments", f"{error}.") from None


def _with_additions(result: type) -> type:
    """The type of a tool's structured content, which adds to its result over HTTP."""
    if not issubclass(result, Result):
        return result
    added: list[tuple[str, Any]] = [("notices", list[Notice])]
    added += [("numbered_text", str)] if result is FileText else []
    return msgspec.defstruct(result.__name__, added, bases=(result,), kw_only=True, frozen=True)


@cache
def _described(name: str, takes: type, gives: type, also: type | None = None) -> object:
    schema = standalone_schema(takes)
    if also:
        extra = standalone_schema(also)
        schema["properties"] = extra["properties"] | schema["properties"]
        schema["required"] = [*extra["required"], *schema["required"]]
    return {
        "name": name,
        "description": schema.pop("description"),
        "inputSchema": schema,
        "outputSchema": standalone_schema(_with_additions(gives)),
        "annotations": HINTS,
    }
