"""Prometheus metrics. Every label comes from a fixed list, so none can hold a name."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from readroom_daemon.access.source import PolicySource
from readroom_daemon.audit import events
from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.llm.queue import FairQueue
from readroom_daemon.sessions.pool import SandboxPool

REQUEST_BUCKETS = (0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 600)
QUESTION_BUCKETS = (0.1, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640)


class Metric(NamedTuple):
    """One metric. Its full name starts with `readroom_`."""

    kind: Literal["gauge", "counter", "histogram"]
    meaning: str
    labels: tuple[str, ...] = ()
    buckets: tuple[float, ...] = QUESTION_BUCKETS


METRICS = {
    "queue_slots": Metric("gauge", "Questions that the model takes at once"),
    "queue_running": Metric("gauge", "Questions at the model"),
    "queue_waiting": Metric("gauge", "Questions in the queue"),
    "queue_longest_wait_seconds": Metric(
        "gauge", "The longest that a question now in the queue has waited"
    ),
    "sandboxes_in_use": Metric("gauge", "Sandboxes that sessions hold"),
    "sandboxes_spare": Metric("gauge", "Sandboxes started ahead of need"),
    "sandboxes_limit": Metric("gauge", "The cap on sandboxes"),
    "policy_rejected": Metric("gauge", "1 while policy.toml is not the policy in force"),
    "requests_total": Metric("counter", "HTTP requests", ("route", "status")),
    "questions_total": Metric("counter", "Questions ended", ("outcome",)),
    "model_tokens_total": Metric("counter", "Tokens read and written", ("kind",)),
    "tool_calls_total": Metric("counter", "Tool calls", ("tool", "outcome")),
    "sessions_ended_total": Metric("counter", "Sessions ended", ("reason",)),
    "denials_total": Metric("counter", "Requests denied access", ("reason",)),
    "sign_ins_total": Metric("counter", "Browsers signed in", ("method",)),
    "sign_in_failures_total": Metric("counter", "Failed sign-ins", ("reason",)),
    "request_seconds": Metric("histogram", "Time to serve", ("route",), REQUEST_BUCKETS),
    "question_seconds": Metric("histogram", "Time to answer"),
    "queue_wait_seconds": Metric("histogram", "Time spent in the queue"),
    "model_seconds": Metric("histogram", "Time spent at the model"),
}


class Metrics:
    """Counts requests and audit events, and reads the gauges when it is scraped."""

    def __init__(
        self, queue: FairQueue, pool: SandboxPool, policy: PolicySource, limits: LimitSettings
    ) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._counters: dict[str, Counter] = {}
        self._histograms: dict[str, Histogram] = {}
        readings = _readings(queue, pool, policy, limits)
        for name, (kind, meaning, labels, buckets) in METRICS.items():
            full_name = f"readroom_{name}"
            if kind == "gauge":
                Gauge(full_name, meaning, registry=self.registry).set_function(readings[name])
            elif kind == "counter":
                self._counters[name] = Counter(full_name, meaning, labels, registry=self.registry)
            else:
                self._histograms[name] = Histogram(
                    full_name, meaning, labels, registry=self.registry, buckets=buckets
                )

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._count("requests_total", route, status)
        self._histograms["request_seconds"].labels(route).observe(seconds)

    def count_event(self, event: events.Event) -> None:
        match event:
            case events.ToolCalled():
                self._count("tool_calls_total", event.tool, event.outcome)
            case events.QuestionEnded():
                self._count_question(event)
            case events.SessionEnded():
                self._count("sessions_ended_total", event.reason)
            case events.AccessDenied():
                self._count("denials_total", event.reason)
            case events.SignInSucceeded():
                self._count("sign_ins_total", event.method)
            case events.SignInFailed():
                self._count("sign_in_failures_total", event.reason)

    def _count_question(self, ended: events.QuestionEnded) -> None:
        self._count("questions_total", ended.outcome)
        self._count("model_tokens_total", "prompt", amount=ended.prompt_tokens)
        self._count("model_tokens_total", "output", amount=ended.output_tokens)
        self._histograms["question_seconds"].observe(ended.seconds)
        self._histograms["queue_wait_seconds"].observe(ended.queue_seconds)
        self._histograms["model_seconds"].observe(ended.model_seconds)

    def _count(self, name: str, *labels: object, amount: int = 1) -> None:
        self._counters[name].labels(*labels).inc(amount)


def _readings(
    queue: FairQueue, pool: SandboxPool, policy: PolicySource, limits: LimitSettings
) -> dict[str, Callable[[], float]]:
    return {
        "queue_slots": lambda: queue.status().slots,
        "queue_running": lambda: len(queue.status().running),
        "queue_waiting": lambda: len(queue.status().waiting),
        "queue_longest_wait_seconds": lambda: max(
            (entry.seconds for entry in queue.status().waiting), default=0
        ),
        "sandboxes_in_use": lambda: pool.claimed,
        "sandboxes_spare": lambda: len(pool.spares),
        "sandboxes_limit": lambda: limits.sandboxes,
        "policy_rejected": lambda: policy.problem is not None,
    }
