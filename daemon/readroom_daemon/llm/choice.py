"""Which model a session uses."""

from readroom_daemon.core.errors import InvalidError
from readroom_daemon.core.settings import ModelSettings


def allowed_models(settings: ModelSettings) -> list[str]:
    """The default comes first."""
    return list(dict.fromkeys([settings.name, *settings.allowed]))


def choose_model(settings: ModelSettings, requested: str | None) -> str:
    """Returns the name as the settings spell it."""
    allowed = allowed_models(settings)
    for name in allowed:
        if _canonical(name) == _canonical(requested or name):
            return name
    raise InvalidError(
        "model_not_allowed", f"That model is not allowed. Choose one of: {', '.join(allowed)}."
    )


def _canonical(model: str) -> str:
    return model.lower().removesuffix(":latest")
