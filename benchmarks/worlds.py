"""Simulated searches whose truth is known.

The target depends on three hidden causes. Each candidate is a real scikit-learn learner that sees
those causes through noise of its own, so candidates with the same amount of noise are equally good
by symmetry. True scores come from a large fresh sample of the same world.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.signal import lfilter
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fitrank.candidates import Candidate
from fitrank.decisions import Policy, fit_rule
from fitrank.metrics import Output, Truth, get_metric
from fitrank.ranking import Predictions, Validation, baselines

FOLDS = 5
CAUSES = 3


@dataclass(frozen=True)
class World:
    """`blur` is the noise in what the equals see, and `weaker` that of a really worse candidate."""

    name: str
    rows: int
    classes: int
    metric: str
    weaker: float
    depths: tuple[int | None, ...] = ()  # a tree's settings; without any, a linear model
    blur: float = 0.6
    signal: float = 1.5
    useless: int = 0  # columns of pure noise
    rarity: float = 0.0  # how far the first class is favoured
    groups: int = 0
    memory: float = 0.0  # the correlation between one time and the next
    repeats: int = 1
    race: bool = False
    policy: Policy = field(default_factory=Policy)
    runs: int = 300


@dataclass(frozen=True)
class Search:
    """A finished search.

    `true_scores` are those of the equals once refitted on all rows, indexed [candidate, setting].
    They come from the `unseen` outputs for the `fresh` rows, before any decision rule. `test` is
    the first of them on a test set a quarter of the size.
    """

    validation: Validation
    equals: list[Candidate]
    weaker: Candidate
    baselines: list[Candidate]
    true_scores: np.ndarray
    fresh: Truth
    unseen: dict[tuple[str, int], Output]
    test: tuple[Truth, Output, np.ndarray]


def _noise(world, rng, rows, columns):
    """Standard normal columns, alike within a group or between neighbouring times."""
    values = rng.standard_normal((rows, columns))
    if world.groups:
        size = world.rows // world.groups
        shared = rng.standard_normal((-(-rows // size), columns)).repeat(size, axis=0)[:rows]
        return (values + shared) / np.sqrt(2)
    if world.memory:
        values[1:] *= np.sqrt(1 - world.memory**2)
        return lfilter([1], [1, -world.memory], values, axis=0)
    return values


def _sample(world, rng, rows):
    causes = _noise(world, rng, rows, CAUSES)
    if not world.classes:
        values = world.signal * causes.sum(axis=1) / np.sqrt(CAUSES)
        return causes, Truth(values + _noise(world, rng, rows, 1)[:, 0])
    directions = np.random.default_rng(0).standard_normal((CAUSES, world.classes))
    directions -= directions.mean(axis=1, keepdims=True)
    directions /= np.linalg.norm(directions, axis=0)
    appeal = world.signal * causes @ directions + _noise(world, rng, rows, world.classes)
    appeal[:, 0] += world.rarity
    return causes, Truth(appeal.argmax(axis=1), world.classes, 1 if world.classes == 2 else None)


def _view(world, rng, causes, blur):
    seen = causes + blur * _noise(world, rng, len(causes), CAUSES)
    return np.hstack([seen, _noise(world, rng, len(causes), world.useless)]).astype(np.float32)


def _folds(world, y, seed):
    units = np.arange(world.rows)
    if world.groups:
        units //= world.rows // world.groups
        return list(GroupKFold(FOLDS).split(y, groups=units)), units
    if world.memory:
        return list(TimeSeriesSplit(FOLDS).split(y)), units
    splitter = StratifiedKFold if world.classes else KFold
    splitters = [splitter(FOLDS, shuffle=True, random_state=seed + r) for r in range(world.repeats)]
    return [fold for each in splitters for fold in each.split(y, y)], units


def _learners(world):
    if not world.depths:
        return [GaussianNB() if world.classes else LinearRegression()]
    tree = DecisionTreeClassifier if world.classes else DecisionTreeRegressor
    return [tree(max_depth=depth, random_state=0) for depth in world.depths]


def _predict(world, model, x):
    if not world.classes:
        return Output(model.predict(x).astype(float))
    probabilities = np.zeros((len(x), world.classes))
    probabilities[:, model.classes_] = model.predict_proba(x)
    return Output(probabilities.argmax(axis=1), probabilities)


def _setting(outputs):
    return Predictions({}, "ok", Output.stack(outputs), (0.0,) * len(outputs))


@config_context(assume_finite=True, skip_parameter_validation=True)
def simulate(world: World, n_equals: int, seed: int) -> Search:
    rng = np.random.default_rng([seed, *world.name.encode()])
    metric = get_metric(world.metric)
    causes, truth = _sample(world, rng, world.rows)
    n_fresh = min(20 * world.rows, 150_000)
    fresh_causes, fresh = _sample(world, rng, n_fresh)
    folds, units = _folds(world, truth.values, 10 * seed)
    rows = np.concatenate([held for _, held in folds])
    bounds = np.cumsum([0] + [len(held) for _, held in folds])
    validation = Validation(
        truth.take(rows), bounds, rows, units[rows], world.repeats, bool(world.memory)
    )

    unseen, refitted = {}, []

    def candidate(name, blur):
        x, settings = _view(world, rng, causes, blur), []
        fresh_x = _view(world, rng, fresh_causes, blur)
        for index, learner in enumerate(_learners(world)):
            outputs = [
                _predict(world, learner.fit(x[fit], truth.values[fit]), x[held])
                for fit, held in folds
            ]
            settings.append(_setting(outputs))
            if name != "weaker":
                rule = fit_rule(world.policy, metric, validation.truth, settings[-1].output)
                output = _predict(world, learner.fit(x, truth.values), fresh_x)
                unseen[name, index] = output
                refitted.append(rule.apply(output, None))
        return Candidate(name, "none", 1.0, tuple(settings))

    equals = [candidate(str(index), world.blur) for index in range(n_equals)]
    test = slice(world.rows // 4)
    lazy = baselines(metric, [truth.take(fit) for fit, _ in folds], np.diff(bounds).tolist(), seed)
    return Search(
        validation,
        equals,
        candidate("weaker", world.weaker),
        [Candidate(name, "none", 0.0, (_setting(o),), baseline=True) for name, o in lazy.items()],
        np.reshape([metric.score(fresh, output) for output in refitted], (n_equals, -1)),
        fresh,
        unseen,
        (fresh.take(test), refitted[0].take(test), units[test]),
    )
