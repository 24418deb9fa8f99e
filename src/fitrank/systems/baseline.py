"""The score of the best answer that needs no system."""

from contextlib import suppress
from dataclasses import dataclass

from fitrank.metrics import Metric, Output, Truth, Unscorable
from fitrank.ranking import baselines


@dataclass(frozen=True)
class Baseline:
    """`rule` is the subject of a sentence."""

    rule: str
    value: float


def best_baseline(metric: Metric, truth: Truth, seed: int) -> Baseline | None:
    """It knows the truth's shares or its mean, and nothing of any one row."""
    found = []
    for name, (output,) in baselines(metric, [truth], [len(truth)], seed, [truth.costs]).items():
        with suppress(Unscorable):
            found.append(Baseline(_rule(metric, truth, name, output), metric.score(truth, output)))
        if metric.needs in ("scores", "probabilities"):  # they all give the same
            break
    return max(found, key=lambda each: metric.sign * each.value, default=None)


def _rule(metric: Metric, truth: Truth, name: str, output: Output) -> str:
    answer = output.predicted[0]
    if metric.needs in ("scores", "probabilities"):
        return "Giving every row the classes' shares"
    if (output.predicted != answer).any():
        return "Guessing at random" if name == "random_guess" else "Choosing by the costs alone"
    shown = f"{answer:.6g}" if truth.labels is None else f'"{truth.labels[answer]}"'
    return f"Always answering {shown}"
