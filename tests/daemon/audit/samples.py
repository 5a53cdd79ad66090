"""Events to write, and ways to look at what was written."""

import json

from readroom_daemon.audit.events import Digest, QuestionAsked, QuestionEnded, ToolCalled
from readroom_daemon.audit.folder import log_files
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.verify import verify
from readroom_daemon.core.settings import AuditSettings
from readroom_sandbox.protocol.wire import Span

DIGEST = Digest("0" * 32, 1)
FILE_FOR_EACH_BATCH = 1e-6


def about(user, repo):
    return {"user": user, "repo": repo, "session": "s1", "commit": "c1"}


def asked(question="why?", user="alice", repo="shop"):
    return QuestionAsked(**about(user, repo), question=question, digest=DIGEST, model="m")


def called(released=(), listed=(), user="alice", repo="shop"):
    return ToolCalled(
        **about(user, repo),
        tool="read_file",
        caller="agent",
        arguments=DIGEST,
        outcome="ok",
        released=[Span(path, 1, 9) for path in released],
        listed=list(listed),
    )


def ended(user="alice", repo="shop"):
    costs = {"prompt_tokens": 100, "output_tokens": 7, "seconds": 2.0, "model_seconds": 1.1}
    return QuestionEnded(**about(user, repo), outcome="answered", turns=1, queue_seconds=0, **costs)


def write(home, *events, **settings):
    with AuditLog(home, AuditSettings(**settings)) as log:
        for event in events:
            log.append(event)


def numbered(count):
    return [asked(f"q{number}") for number in range(1, count + 1)]


def stored(home):
    return [json.loads(line) for path in log_files(home) for line in lines_of(path)]


def lines_of(path):
    return path.read_bytes().splitlines(keepends=True)


def rewrite(path, change):
    path.write_bytes(b"".join(change(lines_of(path))))


def findings(home):
    return [(problem.kind, problem.line, problem.count) for problem in verify(home).problems]
