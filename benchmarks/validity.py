"""Does the verdict keep its promises? Run: python -m benchmarks.validity [--runs N]"""

import argparse
import time
from dataclasses import dataclass, replace

import numpy as np
from loky import get_reusable_executor
from scipy.special import expit
from scipy.stats import t as student

from benchmarks.worlds import FOLDS, Search, World, simulate
from fitrank.candidates import Candidate
from fitrank.decisions import Policy
from fitrank.metrics import Output, Truth, get_metric
from fitrank.ranking import (
    BLEND,
    Interval,
    Judge,
    Predictions,
    Validation,
    blend,
    mix,
    rank,
    score_interval,
    survivors,
)

EQUALS = (2, 4, 8, 12)
RMSE = "root_mean_squared_error"
GROWN = (None,)
GRID = (1, 2, 3, 4, 6, None)

# Each `weaker` is set so that the corrected resampled t-test finds about half of the gaps.
WORLDS = [
    World("Two classes", 150, 2, "accuracy", 2.5),
    World("Two classes, order", 1000, 2, "roc_auc", 0.92),
    World("Probabilities", 500, 2, "log_loss", 0.99),
    World("Rare class, trees", 1000, 2, "f1_macro", 1.27, GROWN, rarity=3.0),
    World("Tuned threshold", 500, 2, "f1", 1.42, rarity=2.0, policy=Policy("auto")),
    World("Ten classes", 1000, 10, "f1_macro", 1.05),
    World("Five classes, trees", 300, 5, "f1_weighted", 2.2, GROWN),
    World("Regression", 150, 0, RMSE, 1.38),
    World("Regression, trees", 500, 0, "mean_absolute_error", 1.2, GROWN),
    World("Nearly the same models", 300, 0, "r2", 0.38, blur=0.0, useless=6),
    World("40 groups", 600, 0, RMSE, 1.55, groups=40),
    World("15 groups, trees", 450, 2, "accuracy", 3.5, (4,), groups=15),
    World("Time", 1200, 0, RMSE, 1.43, memory=0.85),
    World("Time, trees", 1200, 2, "f1_weighted", 1.8, (4,), memory=0.85),
    World("Three repeats, trees", 200, 2, "accuracy", 1.5, GROWN, repeats=3),
    World("Race, trees", 400, 2, "accuracy", 1.5, GRID, race=True),
    World("Large, two classes", 20_000, 2, "f1_weighted", 0.69, runs=100),
    World("Large, regression", 20_000, 0, RMSE, 0.643, runs=200),
    World("Pure noise, trees", 150, 2, "f1_weighted", 0.6, (2, 4, None), signal=0.0, rarity=0.7),
]


@dataclass(frozen=True)
class Outcome:
    n_equals: int
    left_out: bool
    barred: bool
    found: bool
    found_by_t: bool
    optimism: float
    correction: float
    miss: float
    miss_alone: float
    miss_on_test: float
    beats_baseline: bool
    work: float
    regret: float
    blend_wins: bool
    miss_blended: float
    too_hopeful: bool
    beats_baseline_blended: bool


def raced(judge: Judge, candidates: list[Candidate]) -> list[Candidate]:
    """The candidates as a race would have left them."""
    bounds = judge.validation.bounds
    settings = {(c, s): x for c, each in enumerate(candidates) for s, x in enumerate(each.settings)}
    running = list(settings)
    for n_folds in range(1, len(bounds) - 1):
        heads = [settings[key].output.take(slice(0, bounds[n_folds])) for key in running]
        keep = survivors(judge, n_folds, [(k[0], h) for k, h in zip(running, heads, strict=True)])
        for key, head, stays in zip(running, heads, keep, strict=True):
            if not stays:
                so_far = settings[key].fit_s[:n_folds]
                settings[key] = replace(settings[key], status="dropped", output=head, fit_s=so_far)
        running = [key for key in running if settings[key].status == "ok"]
    return [
        replace(each, settings=tuple(settings[c, s] for s in range(len(each.settings))))
        for c, each in enumerate(candidates)
    ]


def corrected_t_test(gaps: np.ndarray) -> bool:
    """Nadeau and Bengio's test on the folds' gaps, two-sided at 5%."""
    error = np.sqrt((1 / len(gaps) + 1 / (FOLDS - 1)) * gaps.var(ddof=1))
    return bool(gaps.mean() > student.ppf(0.975, len(gaps) - 1) * error)


def miss(interval: Interval, truth: float) -> float:
    """How far off the value is, as a share of the interval's reach on that side."""
    reach = (interval.high if truth > interval.value else interval.low) - interval.value
    return (truth - interval.value) / reach if reach else np.inf


def with_blend(judge: Judge, equals: list[Candidate], search: Search, seed: int) -> dict:
    """The verdict when the blend competes, beside the true score of whichever wins."""
    blended = filter(None, [blend(judge, equals)])
    ranking = rank(judge, [*equals, *blended, *search.baselines], seed)
    winner, expected = ranking.winner, ranking.expected
    weights = {(m.label, m.setting): m.weight for m in winner.predictions.members}
    weights = weights or {(winner.label, winner.setting): 1.0}
    output = mix([search.unseen[key] for key in weights], list(weights.values()))
    truth = judge.metric.score(search.fresh, winner.rule.apply(output))
    return {
        "blend_wins": winner.label == BLEND,
        "miss_blended": miss(expected, truth),
        "too_hopeful": truth < expected.low if judge.metric.sign > 0 else truth > expected.high,
        "beats_baseline_blended": ranking.beats_baseline,
    }


def measure(world: World, search: Search, seed: int) -> Outcome:
    metric = get_metric(world.metric)
    judge = Judge(search.validation, metric, world.policy)
    equals, pair = search.equals, [search.equals[0], search.weaker]
    full = [judge.choose(candidate) for candidate in equals]
    first, second = (np.array(judge.choose(candidate).fold_scores) for candidate in pair)
    if world.race:
        equals, pair = raced(judge, equals), raced(judge, pair)
    ranking = rank(judge, equals + search.baselines, seed)
    winner, expected = ranking.winner, ranking.expected
    chosen = int(winner.label), winner.setting

    # Optimism is how much more the winner's score overstates its truth than the average
    # setting's does. That leaves out the luck of the sample, which all settings share, and the
    # gain from refitting on more rows.
    shared = np.mean([s.trial_scores for s in full]) - search.true_scores.mean()
    alone = rank(judge, search.equals[:1], seed)
    on_test = score_interval(metric, *search.test, search.validation.ordered, seed)
    best = max(full, key=lambda entry: metric.sign * entry.score)
    # A rule, and not the test, keeps out those behind a baseline that the winner is ahead of.
    lead, blind = metric.sign * winner.score, metric.sign * ranking.best_baseline.score
    apart = [e for e in ranking.entries if e.status != "baseline" and e.label not in ranking.tied]
    barred = [e for e in apart if e.status == "ok" and metric.sign * e.score < blind < lead]
    return Outcome(
        len(equals),
        left_out=len(apart) > len(barred),
        barred=bool(barred),
        found="weaker" not in rank(judge, pair, seed).tied,
        found_by_t=corrected_t_test(metric.sign * (first - second)),
        optimism=metric.sign * (winner.score - search.true_scores[chosen] - shared),
        correction=metric.sign * (winner.score - expected.value),
        miss=miss(expected, search.true_scores[chosen]),
        miss_alone=miss(alone.expected, search.true_scores[0, alone.winner.setting]),
        miss_on_test=miss(on_test, search.true_scores[0, 0]),
        beats_baseline=ranking.beats_baseline,
        work=np.mean([len(s.fit_s) for c in equals for s in c.settings]) / len(first),
        regret=abs(best.score - winner.score) / best.std,
        **with_blend(judge, equals, search, seed),
    )


def run_once(world: World, seed: int) -> Outcome:
    return measure(world, simulate(world, EQUALS[seed % len(EQUALS)], seed), seed)


def column(outcomes: list[Outcome], name: str) -> np.ndarray:
    return np.array([getattr(outcome, name) for outcome in outcomes])


def held(outcomes: list[Outcome], name: str) -> str:
    """The share that hold the truth, and their width over the least that would hold 90%."""
    misses = column(outcomes, name)
    return f"{np.mean(misses <= 1):.0%}, {1 / np.quantile(misses, 0.9):.2f}x"


def blend_row(name: str, outcomes: list[Outcome]) -> str:
    shares = ["blend_wins", "too_hopeful", "beats_baseline_blended"]
    wins, hopeful, beats = (f"{column(outcomes, each).mean():.0%}" for each in shares)
    cells = [name, str(len(outcomes)), wins, held(outcomes, "miss_blended"), hopeful, beats]
    return f"| {' | '.join(cells)} |"


def row(world: World, outcomes: list[Outcome]) -> str:
    def mean(name):
        return column(outcomes, name).mean()

    ours, theirs = mean("found"), mean("found_by_t")
    cells = [
        world.name,
        world.metric,
        f"{world.rows:,}",
        len(outcomes),
        f"{mean('left_out'):.1%}",
        f"{ours:.0%} / {theirs:.0%} = {ours / theirs:.2f}x" if world.signal and theirs else "none",
        f"{mean('correction') / mean('optimism'):.0%}",
        *(held(outcomes, name) for name in ("miss", "miss_alone", "miss_on_test")),
        f"{mean('beats_baseline'):.0%}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def verdict_seconds(metric_name: str, rows: int, n_candidates: int, n_settings: int) -> str:
    """The CPU time of a verdict and of a blend. All settings are as good, so none is skipped."""
    rng = np.random.default_rng(0)
    metric = get_metric(metric_name)
    signal = rng.standard_normal(rows)
    target = signal + rng.standard_normal(rows)
    regression = "regression" in metric.tasks
    truth = Truth(target) if regression else Truth((target > 0).astype(int), 2, 1)

    def setting():
        guess = signal + 0.3 * rng.standard_normal(rows)
        chances = expit(np.outer(guess, [-1, 1]).astype(np.float32))
        output = Output(guess) if regression else Output((guess > 0).astype(np.int8), chances)
        return Predictions({}, "ok", output, (0.0,) * FOLDS)

    candidates = [
        Candidate(str(index), "none", 1.0, tuple(setting() for _ in range(n_settings)))
        for index in range(n_candidates)
    ]
    order = np.arange(rows)
    validation = Validation(truth, np.arange(FOLDS + 1) * rows // FOLDS, order, order)
    judge = Judge(validation, metric, Policy())
    for candidate in candidates:
        judge.choose(candidate)
    start = time.process_time()
    rank(judge, candidates, seed=0)
    ranked = time.process_time()
    blend(judge, candidates)
    return f"{ranked - start:.2f} + {time.process_time() - ranked:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="for a world; large ones get fewer")
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    parser.add_argument("--jobs", type=int, default=2, help="processes to use")
    parser.add_argument("--seed", type=int, default=10_000, help="the seed of the first run")
    options = parser.parse_args()
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    executor = get_reusable_executor(options.jobs, env=one_thread)

    print(
        "| World | Metric | Rows | Runs | An equal left out | Gaps found / by the t-test "
        "| Optimism removed | Expected: held, width | One candidate | Test | Beats baseline |"
    )
    print("|---" * 11 + "|")
    results = {}
    for world in WORLDS:
        runs = max(4, world.runs * options.runs // (3000 if options.quick else 300))
        seeds = range(options.seed, options.seed + runs)
        results[world.name] = list(executor.map(run_once, [world] * len(seeds), seeds, chunksize=4))
        print(row(world, results[world.name]), flush=True)

    pooled = [outcome for outcomes in results.values() for outcome in outcomes]
    left_out, sizes = column(pooled, "left_out"), column(pooled, "n_equals")
    shares = ", ".join(f"{left_out[sizes == n].mean():.1%} of {n}" for n in EQUALS)
    print(f"\nAn equal is left out, over all worlds, by the number of equals: {shares}.")
    for world in WORLDS:
        if barred := column(results[world.name], "barred").mean():
            print(f"{world.name}: a baseline keeps an equal untied in {barred:.0%} of runs.")
        if world.race:
            work, regret = (column(results[world.name], name) for name in ("work", "regret"))
            print(
                f"{world.name}: {work.mean():.0%} of the trials run, and the winner is within "
                f"0.25 cv_std of the full search's in {np.mean(regret <= 0.25):.0%} of runs."
            )

    print("\n| World | Runs | Blend wins | Expected: held, width | Too hopeful | Beats baseline |")
    print("|---" * 6 + "|")
    for name, outcomes in (results | {"All worlds": pooled}).items():
        print(blend_row(name, outcomes))

    metrics = ["f1_weighted", "roc_auc", RMSE]
    print(f"\n| CPU seconds: verdict + blend | {' | '.join(metrics)} |\n{'|---' * 4}|")
    for rows, n_candidates, n_settings in [(5000, 10, 10), (1_000_000, 4, 3)][: 2 - options.quick]:
        jobs = [(metric, rows, n_candidates, n_settings) for metric in metrics]
        seconds = [executor.submit(verdict_seconds, *job).result() for job in jobs]
        print(f"| {rows:,} rows, {n_candidates * n_settings} settings | {' | '.join(seconds)} |")


if __name__ == "__main__":
    main()
