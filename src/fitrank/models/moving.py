"""Names whose callers have yet to move."""

from typing import Any

from fitrank.models import settings
from fitrank.models.families import declared


def effort(made: Any, *size: int) -> float:
    return settings.effort([made] if isinstance(made, settings.Setting) else made, *size)


def final_params(estimator: Any, rounds: list[int]) -> dict[str, Any]:
    return settings.Setting((), settings.Part("", estimator, "")).final_params(rounds)


def share_key(setting: settings.Setting) -> str:
    return setting.share_key


def sharing_for(setting: settings.Setting) -> Any:
    return (
        declared(setting.model.estimator).sharing if setting.shares and not setting.target else None
    )


def stem(estimator: Any) -> str:
    return type(estimator).__name__.removesuffix("Classifier").removesuffix("Regressor")
