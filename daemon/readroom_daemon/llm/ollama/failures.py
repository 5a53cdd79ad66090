"""Turns Ollama's failures into errors that name a remedy.

Ollama's own error text can quote the model, so it is only ever matched, and never passed on.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import msgspec

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.llm.backend import GarbledCallError, PromptTooLongError

ERROR_CHARS = 2_000

_OVERFLOW = re.compile(r"exceeds? .*context|context (length|size|window)|too long", re.I)
# Ollama gives its parsers' errors no code, and passes some on just as Go's libraries word them.
_BAD_CALL = re.compile(
    r"tool.?call|function.(?:call|name)|xml|json|repeat|invalid character|expected element"
    r"|^(?:unexpected )?EOF$|^(?:invalid|empty|missing|malformed|unterminated|mismatched|undeclared"
    r"|expected|required argument|failed to parse|parse|tool|glimmer)\b"
    r"|^llama-server chat error.*(?:parse|format)",
    re.I,
)
# These are about the runner or the template, in whatever words they go on.
_SERVER_FAULT = re.compile(
    r"an error was encountered|(?:llama|model) runner|unable to load|template:"
    r"|error (?:reading|unmarshalling|loading)|invalid (?:file magic|model)",
    re.I,
)


@contextmanager
def explaining_transport_faults(url: httpx.URL, seconds: float) -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise UnavailableError(
            "ollama_unreachable",
            f"Ollama cannot be reached at {url}. "
            "Start it with `ollama serve`, or set OLLAMA_HOST to where it runs.",
        ) from None
    except (httpx.TimeoutException, TimeoutError):
        raise UnavailableError(
            "ollama_timeout",
            f"Ollama sent nothing for {seconds:g} seconds. Restart it if it hangs; "
            "if the machine is only slow, raise model.silence_seconds.",
        ) from None
    except httpx.HTTPError:
        raise UnavailableError(
            "ollama_disconnected",
            "Ollama broke off its reply; it may have crashed or run out of memory. "
            "Ask again, and check Ollama's log if this repeats.",
        ) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise UnavailableError(
            "ollama_failed",
            f"The server at {url} does not reply as Ollama does. Check OLLAMA_HOST.",
        ) from None


def cloud_model(name: str) -> UnavailableError:
    return UnavailableError(
        "cloud_model",
        f"{name} is hosted in the cloud, so code would leave your machines. "
        "Set model.name to a model that your own Ollama runs.",
    )


def missing_model(model: str) -> UnavailableError:
    name = model.removesuffix(":local")
    return UnavailableError(
        "model_missing",
        f"Ollama has no local model {name}. Run `ollama pull {name}`, or change model.name.",
    )


def chat_failure(model: str, status: int, text: str) -> Exception:
    text = text[:ERROR_CHARS]
    if status == 500 and _BAD_CALL.search(text) and not _SERVER_FAULT.match(text):
        return GarbledCallError()
    if status in (400, 500) and _OVERFLOW.search(text):
        return PromptTooLongError()
    return status_failure(model, status, text)


def status_failure(model: str, status: int, text: str) -> UnavailableError:
    if status == 404:
        return missing_model(model)
    if status in (401, 403):
        return UnavailableError(
            "ollama_failed",
            f"Ollama, or a proxy before it, refused the request with status {status}. "
            "Check the login in OLLAMA_HOST: http://USER:PASSWORD@HOST.",
        )
    if 300 <= status < 400:
        return UnavailableError(
            "ollama_failed",
            "The server at OLLAMA_HOST redirects, which is never followed. Give the final address.",
        )
    if status in (429, 503):
        return UnavailableError("ollama_busy", "Ollama is overloaded. Ask again in a moment.")
    if status == 400 and "does not support" in text:
        return UnavailableError(
            "model_changed", "The model was replaced by one that works differently. Ask again."
        )
    if "memory" in text:
        return UnavailableError(
            "ollama_out_of_memory",
            "Ollama lacks the memory for this model. Lower model.context, or use a smaller model.",
        )
    return UnavailableError(
        "ollama_failed",
        f"Ollama failed with status {status}. Ask again, and check Ollama's log if this repeats.",
    )
