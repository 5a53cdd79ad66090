"""Prometheus metrics. Every label comes from a fixed list, so none can hold a name."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from readroom_daemon.app import Service
from readroom_daemon.audit import events

REQUEST_BUCKETS = (0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 600)
QUESTION_BUCKETS = (0.1, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640)


class Metrics:
    def __init__(self, service: Service) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        for name, (meaning, read) in _gauges(service).items():
            Gauge(f"readroom_{name}", meaning, registry=self.registry).set_function(read)
        self._requests = self._counter("requests", "HTTP requests", "route", "status")
        self._questions = self._counter("questions", "Questions ended", "outcome")
        self._tokens = self._counter("model_tokens", "Tokens read and written", "kind")
        self._tool_calls = self._counter("tool_calls", "Tool calls", "tool", "outcome")
        self._sessions = self._counter("sessions_ended", "Sessions ended", "reason")
        self._denials = self._counter("denials", "Requests denied access", "reason")
        self._sign_ins = self._counter("sign_ins", "Browsers signed in", "method")
        self._failures = self._counter("sign_in_failures", "Failed sign-ins", "reason")
        self._request_time = self._timer("request", "Time to serve", REQUEST_BUCKETS, "route")
        self._question_time = self._timer("question", "Time to answer", QUESTION_BUCKETS)
        self._wait_time = self._timer("queue_wait", "Time spent in the queue", QUESTION_BUCKETS)
        self._model_time = self._timer("model", "Time spent at the model", QUESTION_BUCKETS)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._request_time.labels(route).observe(seconds)

    def count_event(self, event: events.Event) -> None:
        match event:
            case events.ToolCalled():
                self._tool_calls.labels(event.tool, event.outcome).inc()
            case events.QuestionEnded():
                self._count_question(event)
            case events.SessionEnded():
                self._sessions.labels(event.reason).inc()
            case events.AccessDenied():
                self._denials.labels(event.reason).inc()
            case events.SignInSucceeded():
                self._sign_ins.labels(event.method).inc()
            case events.SignInFailed():
                self._failures.labels(event.reason).inc()

    def _count_question(self, ended: events.QuestionEnded) -> None:
        self._questions.labels(ended.outcome).inc()
        self._tokens.labels("prompt").inc(ended.prompt_tokens)
        self._tokens.labels("output").inc(ended.output_tokens)
        self._question_time.observe(ended.seconds)
        self._wait_time.observe(ended.queue_seconds)
        self._model_time.observe(ended.model_seconds)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"readroom_{name}", meaning, labels, registry=self.registry)

    def _timer(
        self, name: str, meaning: str, buckets: tuple[float, ...], *labels: str
    ) -> Histogram:
        return Histogram(
            f"readroom_{name}_seconds", meaning, labels, registry=self.registry, buckets=buckets
        )


def _gauges(service: Service) -> dict[str, tuple[str, Callable[[], float]]]:
    queue, limits = service.agent.queue.status, service.installation.settings.limits
    return {
        "queue_slots": ("Questions that the model takes at once", lambda: queue().slots),
        "queue_running": ("Questions at the model", lambda: len(queue().running)),
        "queue_waiting": ("Questions in the queue", lambda: len(queue().waiting)),
        "queue_longest_wait_seconds": (
            "The longest that a question now in the queue has waited",
            lambda: max((entry.seconds for entry in queue().waiting), default=0),
        ),
        "sandboxes_in_use": ("Sandboxes that sessions hold", lambda: service.pool.claimed),
        "sandboxes_spare": ("Sandboxes started ahead of need", lambda: service.pool.spares),
        "sandboxes_limit": ("The cap on sandboxes", lambda: limits.sandboxes),
        "policy_rejected": (
            "1 while policy.toml is not the policy in force",
            lambda: service.policy.problem is not None,
        ),
    }
