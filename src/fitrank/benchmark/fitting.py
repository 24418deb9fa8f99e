"""The workers of one run, and the search that they carry out."""

import numpy as np

from fitrank.benchmark.planning import Plan
from fitrank.candidates import Candidate
from fitrank.models import model_inputs
from fitrank.ranking import Predictions
from fitrank.runs import Scenario
from fitrank.search import Budget, Fitter, Problem, Progress

# The verdict, saving and the report, on top of what grows with the rows.
_CLOSING_S = 1.2
_CLOSING_S_A_ROW = 4e-6
# A blend is not known until the search ends, so time is kept back for this many of the leaders.
_BLEND_MEMBERS = 3


def fitter_for(
    plan: Plan, cache: bool, *, started: float | None = None, here: bool = False
) -> Fitter:
    """A time budget counts from `started`.

    `here` ignores `project.cluster`: a stored run must not decide where the table is sent.
    """
    config = plan.scoring.config
    return Fitter(
        _problem(plan),
        plan.candidates,
        n_jobs=config.project.n_jobs,
        cluster=None if here else config.project.cluster,
        fit_timeout=config.evaluation.fit_timeout,
        budget=None if started is None else _budget(plan, started),
        cache=plan.data.fingerprint if cache else None,
        isolate=any(spec.class_ for spec in config.models or ()),
    )


def search(plan: Plan, fitter: Fitter, progress: Progress) -> list[Candidate[Predictions]]:
    scoring, evaluation = plan.scoring, plan.scoring.config.evaluation

    def refit_early(candidate: Candidate[Predictions]) -> None:
        entry = scoring.judge.choose(candidate)
        # Under a budget, the time for final fits goes to the best candidates, once they are known.
        if entry.status == "ok" and entry.setting is not None and not evaluation.time_budget:
            fitter.submit(plan.final_setting(candidate, entry.setting), training_rows(plan))

    return fitter.search(
        scoring.judge,
        race=evaluation.search == "race",
        keep_each=bool(evaluation.blend),
        on_candidate=refit_early,
        progress=progress,
    )


def training_rows(plan: Plan) -> int:
    """Which of the problem's splits fits on the training rows, and predicts the test rows."""
    return len(plan.scoring.splits.folds)


def every_row(plan: Plan) -> int:
    return training_rows(plan) + 1


def folds_of(scenario: Scenario, plan: Plan) -> range:
    start = every_row(plan) + 1
    for each in plan.scenarios:
        if each is scenario:
            break
        start += len(each.splits.folds)
    return range(start, start + len(scenario.splits.folds))


def _problem(plan: Plan) -> Problem:
    dataset, splits = plan.dataset, plan.scoring.splits
    final = ((splits.train, splits.test), (np.arange(len(dataset)), np.arange(0)))
    further = (fold for scenario in plan.scenarios for fold in scenario.splits.folds)
    return Problem(
        X=model_inputs(dataset.table.frame, plan.data.inputs),
        y=dataset.target.values,
        classes=dataset.target.classes if len(dataset.target.classes) else None,
        splits=(*splits.folds, *final, *further),
        n_folds=len(splits.folds),
        weight=dataset.weight,
        group=splits.group,
        time=dataset.time,
        gap=splits.gap,
        seed=plan.scoring.seed,
    )


def _budget(plan: Plan, started: float) -> Budget | None:
    config = plan.scoring.config
    if not (seconds := config.evaluation.time_budget):
        return None
    closing_s = _CLOSING_S + _CLOSING_S_A_ROW * len(plan.dataset)
    further = sum(len(fit) for scenario in plan.scenarios for fit, _ in scenario.splits.folds)
    final_fits = 1 + (config.output.refit == "all") + further / len(plan.scoring.splits.train)
    members = _BLEND_MEMBERS if config.evaluation.blend else 1
    return Budget(seconds, started + seconds, closing_s, final_fits, members)
