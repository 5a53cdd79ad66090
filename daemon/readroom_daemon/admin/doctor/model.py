"""Checks Ollama and the configured model."""

from collections.abc import AsyncIterator, Collection, Iterator

from readroom_daemon.admin.doctor.finding import Finding
from readroom_daemon.admin.doctor.probe import ProbeReport, probe
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.settings import DEFAULT_MODEL, STAND_IN_MODEL, ModelSettings
from readroom_daemon.llm.ollama.template import PromptPart


async def check_model(host: str | None, settings: ModelSettings) -> AsyncIterator[Finding]:
    try:
        for finding in _findings(await probe(host, settings)):
            yield finding
    except ReadroomError as error:
        yield Finding("model", "problem", error.message)


def _findings(report: ProbeReport) -> Iterator[Finding]:
    if report.exposed_on:
        yield Finding(
            "ollama",
            "warning",
            f"It listens on {', '.join(report.exposed_on)}. Whoever calls it there bypasses the "
            "queue and the audit log. Start it with OLLAMA_HOST=127.0.0.1, or firewall it.",
        )
    else:
        yield Finding("ollama", "ok", report.url)
    facts = f"{report.model} has a context of {report.context:,} tokens"
    if report.read_speed and report.write_speed:
        facts += f"; it reads {report.read_speed:.0f} a second and writes {report.write_speed:.0f}"
    if report.always_thinks:
        facts += "; it thinks before every reply"
    if report.model == STAND_IN_MODEL:
        advice = f"Run scripts/start again, or pull {DEFAULT_MODEL} and set model.name to it."
        yield Finding("model", "warning", f"{facts}. It is a weak stand-in. {advice}")
    elif report.answers_correctly:
        yield Finding("model", "ok", facts)
    else:
        yield Finding("model", "warning", f"{facts}. It got an easy question wrong: try qwen3.")
    if report.has_template:
        yield _prompt_finding(report)
    if report.calls_tools:
        yield Finding("tools", "ok", "The model calls tools.")
    else:
        fault = "did not call a tool when asked" if report.supports_tools else "cannot call tools"
        detail = f"The model {fault}, so it answers from the first evidence alone. Try qwen3."
        yield Finding("tools", "warning", detail)


def _prompt_finding(report: ProbeReport) -> Finding:
    if report.still_lost is None:
        detail = "This Ollama does not show the prompts that it renders, so they are unchecked."
        return Finding("prompt", "warning", f"{detail} Upgrade it.")
    if report.still_lost:
        detail = f"The model's template drops or garbles {_listed(report.still_lost)}."
        return Finding("prompt", "problem", f"{detail} Pull the model again, or choose another.")
    detail = "The prompt that Ollama renders is complete."
    if report.lost_by_template:
        detail += f" Readroom itself writes in {_listed(report.lost_by_template)}."
    return Finding("prompt", "ok", detail)


def _listed(parts: Collection[PromptPart]) -> str:
    return ", ".join(part.value for part in PromptPart if part in parts)
