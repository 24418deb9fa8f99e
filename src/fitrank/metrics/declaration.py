"""What a metric declares about itself. Checks, messages, docs and tests all read this."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, cast, get_args

import numpy as np

from fitrank.errors import ConfigError, FitRankError, key
from fitrank.metrics.inputs import Output, Statistic, Truth

Task = Literal["classification", "regression"]
_OfClasses = Literal["labels", "scores", "probabilities"]
_OfText = Literal["transcripts", "translations", "log_probabilities", "ratings"]
_OfVision = Literal["regions", "detections", "images", "class_probabilities", "features"]
Needs = Literal[_OfClasses, "numbers", "rankings", _OfText, _OfVision]
FIELDS: frozendict[Needs, str] = frozendict(
    {
        **dict.fromkeys(get_args(_OfClasses), "classification"),
        "numbers": "regression",
        "rankings": "search",
        **dict.fromkeys(get_args(_OfText), "text"),
        **dict.fromkeys(get_args(_OfVision), "vision"),
    }
)
TABLE_TASKS: tuple[Task, ...] = ("classification", "regression")


class Unscorable(FitRankError):
    """This metric has no value on this output."""

    exit_code = 2


@dataclass(frozen=True)
class Parameter:
    """What follows the `@` in a metric's name."""

    symbol: str
    rule: str
    allows: Callable[[float], bool]


SHARE = Parameter("share", "above 0 and at most 1", lambda x: 0 < x <= 1)
CUTOFF = Parameter("k", "a whole number from 1 up", lambda x: x >= 1 and x == int(x))


def fraction(symbol: str) -> Parameter:
    return Parameter(symbol, "between 0 and 1, ends excluded", lambda x: 0 < x < 1)


THRESHOLD = fraction("threshold")


@dataclass(frozen=True)
class Domain:
    """The numbers for which a metric is defined."""

    breach: str
    excludes: Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Metric:
    """One metric. Errors are positive, and `sign` turns any score into "higher is better".

    `digest(truth, output)` and `confusion(matrix, truth)` do the arithmetic. When the metric has
    a parameter, they take its value as a last argument. `needs_positive` applies to two classes,
    and `two_classes` says that the metric takes no more than two. One for `both_tasks` reads
    labels or numbers alike. `unfit(truth)` says why it cannot judge a target, where the other
    fields do not. `lazy` says what a model that has learned nothing scores, and `undefined` when
    there is no value. With `self_checking`, any bad input leaves no finite score, so rows need be
    searched only when that happens. A `costly` one is worked out anew for each resample.
    """

    name: str
    needs: Needs
    digest: Callable[..., Statistic]
    summary: str
    use: str
    trap: str
    lazy: str
    greater_is_better: bool = True
    bounds: tuple[float, float] = (0.0, 1.0)
    needs_positive: bool = False
    two_classes: bool = False
    needs_costs: bool = False
    needs_naive_error: bool = False
    both_tasks: bool = False
    resamplable: bool = True
    costly: bool = False
    self_checking: bool = False
    aliases: tuple[str, ...] = ()
    parameter: Parameter | None = None
    confusion: Callable[..., np.ndarray] | None = None
    unfit: Callable[..., str | None] | None = None
    truth_domain: Domain | None = None
    output_domain: Domain | None = None
    undefined: str = "the arithmetic gives no finite number"
    convention: str = ""

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    @property
    def better(self) -> str:
        return "higher" if self.greater_is_better else "lower"

    @property
    def family(self) -> str:
        """The name without its parameter."""
        return self.name.partition("@")[0]

    @property
    def pattern(self) -> str:
        """The name as a list shows it: `fbeta@β`."""
        return f"{self.family}@{self.parameter.symbol}" if self.parameter else self.name

    @property
    def argument(self) -> float | None:
        """The parameter's value: 0.9 in `pinball@0.9`."""
        return float(self.name.partition("@")[2]) if self.parameter else None

    @property
    def threshold(self) -> float | None:
        """The probability at which rows must be flagged, for a metric whose parameter is that."""
        return self.argument if self.parameter is THRESHOLD else None

    @property
    def arguments(self) -> tuple[float | None, ...]:
        """What its functions take last."""
        return (self.argument,) if self.parameter else ()

    @property
    def needs_truth(self) -> bool:
        return self.needs not in ("log_probabilities", "ratings", "class_probabilities")

    @property
    def fields(self) -> tuple[str, ...]:
        return TABLE_TASKS if self.both_tasks else (FIELDS[self.needs],)

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The tasks of `fitrank run` that it can judge."""
        fields = self.fields
        return cast(tuple[Task, ...], fields) if fields[0] in TABLE_TASKS else ()

    @property
    def from_confusion(self) -> Callable[[np.ndarray, Truth], np.ndarray] | None:
        """The score of each `[..., true, predicted]` matrix, NaN where it is undefined."""
        return self._from_confusion if self.confusion else None

    def at(self, text: str) -> Metric:
        """The same metric with another value of its parameter."""
        assert self.parameter
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and self.parameter.allows(value)):
            raise ConfigError(
                f'In "{self.family}@{text}", {self.parameter.symbol} must be '
                f"{self.parameter.rule}. For example: {self.name}"
            )
        return replace(self, name=f"{self.family}@{value:.15g}")

    def from_perfect(self, score: float) -> float:
        """How far a score is from the perfect one, or from 0 where the metric has none."""
        perfect = max(self.bounds) if self.greater_is_better else min(self.bounds)
        return abs(score - (perfect if math.isfinite(perfect) else 0))

    def prepare(self, truth: Any, output: Any) -> Statistic:
        """The output digested for resampling. Tables pass a `Truth` and an `Output`."""
        return self.measure(truth, output)[0]

    def score(self, truth: Any, output: Any) -> float:
        return self.measure(truth, output)[1]

    def measure(self, truth: Any, output: Any, checked: bool = False) -> tuple[Statistic, float]:
        """What `prepare` and `score` return. `checked` says that the caller has vetted the rows."""
        table = isinstance(output, Output)
        if table and not checked:
            self._check(truth, output)
        with np.errstate(all="ignore"):
            statistic = self.digest(truth, output, *self.arguments)
            value = statistic.value()
        # Identical images have an infinite PSNR, but folds with infinite scores cannot be ranked.
        if math.isnan(value) or (table and math.isinf(value)):
            raise Unscorable(f"{self.name} is undefined here: {self.undefined}.")
        return statistic, value

    def _from_confusion(self, confusion: np.ndarray, truth: Truth) -> np.ndarray:
        assert self.confusion
        with np.errstate(all="ignore"):
            values = self.confusion(np.asarray(confusion, float), truth, *self.arguments)
        return np.where(np.isfinite(values), values, np.nan)

    def _check(self, truth: Truth, output: Output) -> None:
        if not len(truth.values):
            raise Unscorable(f"{self.name} has no rows to score.")
        if self.two_classes and truth.n_classes != 2:
            raise Unscorable(f"{self.name} is for two classes, and there are {truth.n_classes}.")
        if self.needs_positive and truth.n_classes == 2 and truth.positive is None:
            raise Unscorable(f"{self.name} is about one class. Name it in {key('data.positive')}.")
        values: np.ndarray | None = output.predicted
        if self.needs == "probabilities":
            values = output.probabilities
        elif self.needs == "scores":
            values = output.scores
        if values is None:
            raise Unscorable(
                f"{self.name} needs {self.needs}, which this model does not give. "
                "Add `calibrate: sigmoid` to the model."
            )
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            # A class that a model never saw has a margin of minus infinity.
            unseen = values.ndim == 2 and values is output.margins
            if not unseen or np.isnan(values).any():
                raise Unscorable(f"{self.name} cannot score outputs that are NaN or infinite.")
        for side, domain, numbers in (
            ("true", self.truth_domain, truth.values),
            ("predicted", self.output_domain, values),
        ):
            if domain and (outside := domain.excludes(numbers)).any():
                raise Unscorable(
                    f"{self.name} is undefined for a {side} value that is {domain.breach}, and "
                    f"there are {outside.sum():,}, such as {numbers[outside.argmax()]:g}."
                )
