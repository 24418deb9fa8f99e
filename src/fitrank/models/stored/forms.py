"""What all stored forms share, and the links from a learner's scores to its answers."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from fitrank.metrics import Output

type Link = Literal["identity", "exp", "logistic", "softmax", "shares", "margin", "votes"]


class NoStoredForm(Exception):
    """An estimator, or an option of one, that plain data does not cover."""


class Attributes:
    """The attributes of an object in a file. Its class is named, and is never imported."""

    def __init__(self, path: str, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, _path=path)


def class_path(estimator: Any) -> str:
    if isinstance(estimator, Attributes):
        return str(vars(estimator)["_path"])
    return f"{type(estimator).__module__}.{type(estimator).__name__}"


def class_name(estimator: Any) -> str:
    return class_path(estimator).rpartition(".")[2]


def require(condition: Any, what: str) -> None:
    if not condition:
        raise NoStoredForm(what)


FORMS: dict[str, type[Plain]] = {}


@dataclass(frozen=True, eq=False)
class Plain:
    """A model file holds the names of the class and its fields. New fields need defaults."""

    def __init_subclass__(cls) -> None:
        FORMS[cls.__name__] = cls

    def __getstate__(self) -> dict[str, Any]:
        # Without the look-up tables and handles that are made on first use.
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False, kw_only=True)
class Learner(Plain):
    """Gives each row some scores, which `link` turns into answers once divided by `divisor`.

    With `margins`, the scores are a decision function too. Of two classes, `tie` is the answer
    to a score of zero.
    """

    link: Link = "identity"
    divisor: float = 1.0
    margins: bool = False
    tie: int = 0

    def scores(self, X: Any) -> np.ndarray:
        """[row, score]"""
        raise NotImplementedError

    def effects(self, X: Any, reference: Any, shares: Any) -> np.ndarray:
        """Shapley values as [score, row, column]. `shares[input, column]` sums them by column."""
        raise NotImplementedError

    @property
    def exact_cost(self) -> float:
        """The tree nodes that `effects` visits for a row. Infinite where it has no method."""
        return np.inf

    @property
    def additive(self) -> bool:
        """Whether its answer is linear in its scores."""
        return self.link in ("identity", "shares", "margin")

    @property
    def gives(self) -> tuple[bool, bool]:
        """Whether a classifier has probabilities, and whether it has margins."""
        return self.link not in ("margin", "votes"), self.margins

    def output(self, scores: np.ndarray) -> Output:
        """Over the classes that it was fitted on."""
        scaled, margins = scores / self.divisor, scores if self.margins else None
        first = scaled[:, 0]
        match self.link:
            case "identity":
                return Output(first)
            case "exp":
                return Output(np.exp(first))
            case "logistic" | "margin":
                chances = expit(scaled * [-1, 1]) if self.link == "logistic" else None
                return Output((first >= 0 if self.tie else first > 0) * 1, chances, margins)
            case "softmax":
                powers = np.exp(scaled - scaled.max(axis=1, keepdims=True))
                return Output(scaled.argmax(axis=1), powers / powers.sum(1, keepdims=True), margins)
            case "shares":
                chances = np.column_stack([1 - first, first]) if scaled.shape[1] == 1 else scaled
                return Output(chances.argmax(axis=1), chances)
            case "votes":
                return _voted(scaled)


def dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def expit(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def log_odds_link(n_scores: int) -> Link:
    return "logistic" if n_scores == 1 else "softmax"


def _voted(pairs: np.ndarray) -> Output:
    """From a margin for each pair of classes, positive for the first of the two."""
    n_classes = int((2 * pairs.shape[1]) ** 0.5) + 1
    first, second = (np.eye(n_classes)[each] for each in np.triu_indices(n_classes, 1))
    votes, leads = (pairs > 0) @ first + (pairs <= 0) @ second, pairs @ (first - second)
    return Output(votes.argmax(axis=1), None, votes + leads / (3 * (abs(leads) + 1)))
