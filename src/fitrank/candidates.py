"""A candidate: the one thing that the search, the ranking and the results folder all speak of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Candidate[S]:
    """A model with a reduction, and its settings in grid order.

    Before the search each is a `Setting` to fit, and after it the `Predictions` that it made.
    Lower `complexity` is simpler. `promise` is how much of a time budget it deserves.
    """

    model: str
    reduction: str
    complexity: float
    settings: tuple[S, ...]
    baseline: bool = False
    notes: tuple[str, ...] = ()
    promise: float = 1.0

    @property
    def label(self) -> str:
        return label_of(self.model, self.reduction)


def label_of(model: str, reduction: str) -> str:
    return model if reduction == "none" else f"{model}+{reduction}"
