"""One table of invariants, run over every metric of the catalogue."""

from dataclasses import replace

import numpy as np
import pytest

from fitrank.metrics import Box, Costs, Output, Picture, Truth, Unscorable, all_metrics

N = 40
WORDS = ["red", "green", "blue", "black", "white", "grey"]


def table(metric, rng, n_classes):
    if not n_classes:
        truth = Truth(rng.integers(1, 20, N).astype(float), costs=Costs(under=3, over=1))
        truth = replace(truth, naive_error=rng.uniform(1, 3, N))
        return truth, Output(rng.uniform(1, 20, N).round(1)), Output(truth.values)
    values = rng.permutation(np.arange(N) % n_classes)
    costs = Costs(rng.uniform(1, 5, (n_classes,) * 2) * (1 - np.eye(n_classes)))
    truth = Truth(values, n_classes, 1 if n_classes == 2 else None, costs=costs)
    right = np.eye(n_classes)[values]
    # scikit-learn's rule for ties in a top k follows the order of the classes.
    odds = (
        rng.integers(1, 5, right.shape) + right + ("top_k" in metric.name) * rng.random(right.shape)
    )
    return truth, Output(odds.argmax(1), odds / odds.sum(1, keepdims=True)), Output(values, right)


def example(metric, rng, n_classes):
    """The truth, a middling output and a perfect one."""

    def sentence():
        return " ".join(rng.choice(WORDS, rng.integers(5, 9)))

    def boxes(score):
        return [
            Box(rng.uniform(10, 14, 4).tolist(), int(c), score()) for c in rng.integers(0, 2, 3)
        ]

    def each(make):
        return [make() for _ in range(N)]

    match metric.needs:
        case "rankings":
            truth = each(lambda: {f"d{i}": rng.integers(1, 4) for i in rng.permutation(30)[:10]})
            best = [sorted(grades, key=grades.get, reverse=True) for grades in truth]
            return truth, each(lambda: [f"d{i}" for i in rng.permutation(30)]), best
        case "transcripts":
            return (said := each(sentence)), each(sentence), said
        case "translations":
            truth = each(lambda: [sentence(), sentence()])
            return truth, each(sentence), [options[1] for options in truth]
        case "log_probabilities":
            return None, each(lambda: -rng.random(rng.integers(1, 9))), each(lambda: np.zeros(3))
        case "ratings":
            return None, rng.random(N), np.ones(N)
        case "regions":
            masks = each(lambda: rng.integers(0, 3, (5, 5)))
            return masks, each(lambda: rng.integers(0, 3, (5, 5))), masks
        case "detections":
            return (truth := each(lambda: boxes(lambda: 1))), each(lambda: boxes(rng.random)), truth
        case "images":
            truth, other = (each(lambda: Picture(rng.random((12, 12)), 1)) for _ in range(2))
            return truth, other, truth
        case "class_probabilities":
            return None, rng.dirichlet(np.ones(4), N), np.eye(4)[np.arange(N) % 4]
        case "features":
            return (real := rng.normal(size=(N, 3))), rng.normal(1, 2, (N, 3)), real
    return table(metric, rng, n_classes)


def take(units, rows):
    if units is None or isinstance(units, list):
        return units and [units[row] for row in rows]
    return units[rows] if isinstance(units, np.ndarray) else units.take(rows)


def shapes(metric):
    classes = [2] if metric.two_classes else [2, 3, 20]
    return classes * ("classification" in metric.tasks) + [0] * (
        metric.tasks != ("classification",)
    )


CASES = [pytest.param(m, k, id=f"{m.name}-{k}") for m in all_metrics() for k in shapes(m)]
OF_TABLES = [case for case in CASES if case.values[0].tasks]
OF_CLASSES = [case for case in CASES if case.values[1]]
# Where the best output does not reach the end of the declared range. None stands for no value.
PERFECT = {
    "cost": 0,
    "mean": 1,
    "net_benefit@0.1": 0.5,
    "gain@0.1": 0.2,
    "lift@0.1": 2,
    "inception_score": 4,
    "positive_likelihood_ratio": None,
    "concordant_discordant_ratio": None,
}


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.mark.parametrize(("metric", "n_classes"), CASES)
def test_the_order_of_the_units_does_not_matter(metric, n_classes, rng):
    truth, output, _ = example(metric, rng, n_classes)
    rows = rng.permutation(N)
    shuffled = metric.score(take(truth, rows), take(output, rows))
    assert shuffled == pytest.approx(metric.score(truth, output))


@pytest.mark.parametrize(("metric", "n_classes"), [c for c in CASES if c.values[0].name != "fid"])
def test_a_resample_equals_repeating_the_units(metric, n_classes, rng):
    truth, output, _ = example(metric, rng, n_classes)
    counts = rng.integers(0, 4, (3, N))
    repeats = [np.repeat(np.arange(N), each) for each in counts]
    expected = [metric.score(take(truth, rows), take(output, rows)) for rows in repeats]
    assert metric.prepare(truth, output).resampled(counts * 1.0) == pytest.approx(expected)


@pytest.mark.parametrize(("metric", "n_classes"), OF_TABLES)
def test_weights_equal_repeats_and_multiply_a_resample(metric, n_classes, rng):
    truth, output, _ = example(metric, rng, n_classes)
    weight, counts = rng.integers(0, 4, N), rng.integers(1, 3, N)
    weighted = metric.prepare(replace(truth, weight=weight / 7), output)
    for found, times in (
        (weighted.value(), weight),
        (weighted.resampled(counts[None])[0], weight * counts),
    ):
        rows = np.repeat(np.arange(N), times)
        assert found == pytest.approx(metric.score(truth.take(rows), output.take(rows)))


@pytest.mark.parametrize(("metric", "n_classes"), OF_CLASSES)
def test_renaming_the_classes_changes_nothing(metric, n_classes, rng):
    truth, output, _ = example(metric, rng, n_classes)
    last = n_classes - 1
    costs = Costs(truth.costs.cells[::-1, ::-1])
    renamed = Truth(last - truth.values, n_classes, truth.positive and 0, costs=costs)
    found = metric.score(renamed, Output(last - output.predicted, output.probabilities[:, ::-1]))
    assert found == pytest.approx(metric.score(truth, output))


@pytest.mark.parametrize(("metric", "n_classes"), CASES)
def test_scores_stay_in_the_stated_range_and_a_perfect_output_is_best(metric, n_classes, rng):
    truth, output, perfect = example(metric, rng, n_classes)
    low, high = metric.bounds
    assert low <= (middling := metric.score(truth, output)) <= high
    expected = PERFECT.get(metric.name, high if metric.greater_is_better else low)
    if expected is None:
        with pytest.raises(Unscorable, match="undefined"):
            metric.score(truth, perfect)
        return
    best = metric.score(truth, perfect)
    assert metric.sign * best >= metric.sign * middling
    if metric.family != "dcg":
        assert best == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("metric", "n_classes"), [c for c in OF_CLASSES if c.values[0].needs == "labels"]
)
def test_a_confusion_matrix_gives_the_score_of_its_rows(metric, n_classes, rng):
    truth, output, _ = example(metric, rng, n_classes)
    confusion = np.zeros((2, 3, n_classes, n_classes))
    np.add.at(confusion, (..., truth.values, output.predicted), 0.3)
    expected = np.full((2, 3), metric.score(truth, output))
    assert metric.from_confusion(confusion, truth) == pytest.approx(expected)


@pytest.mark.parametrize("metric", all_metrics(), ids=lambda metric: metric.name)
def test_every_metric_says_what_it_is_for(metric):
    assert all(
        text.endswith(".") for text in (metric.summary, metric.use, metric.trap, metric.lazy)
    )
