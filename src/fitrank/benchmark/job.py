"""The main job: search, rank, check on the test rows, and keep a model."""

from dataclasses import replace
from time import monotonic

from fitrank.analysis import permutation_importance
from fitrank.benchmark.card import make_card
from fitrank.benchmark.concluding import conclude
from fitrank.benchmark.fitting import Fitter, fitter_for
from fitrank.benchmark.planning import Plan
from fitrank.candidates import Candidate
from fitrank.predictor import Absent, InMemory, Kept, Model
from fitrank.ranking import Predictions
from fitrank.runs import Record, Run
from fitrank.search import Budget, Progress, Search

# The verdict, saving and the report, on top of what grows with the rows.
_CLOSING_S = 1.2
_CLOSING_S_A_ROW = 4e-6


def run_plan(plan: Plan, started: float, cache: bool, progress: Progress) -> Run:
    """`started` is when the command began, on the monotonic clock."""
    budget = _budget(plan, started)
    with fitter_for(plan, cache) as fitter:
        candidates = _search(fitter, budget, progress)
        record = Record(plan.scoring, plan.data, tuple(candidates), plan.copies)
        fitter.dispatcher.start_jobs()
        run = finish(record, fitter, budget)
    return replace(run, seconds=monotonic() - started)


def finish(record: Record, fitter: Fitter, budget: Budget | None = None) -> Run:
    """Rank, make the final fits that are missing, and conclude."""
    record, models = fitter.finish(record, budget)
    kept: Kept = Absent(f"{record.saved.label} could not be fitted once more. {models.error}")
    scoring, frame, importance = record.scoring, fitter.plan.dataset.table.frame, {}
    card, refit = make_card(record, frame), record.refit(record.saved)
    if models.to_save:
        kept = InMemory(Model.of(models.to_save, card))
    if models.on_train and scoring.config.output.report and refit and refit.predict_us:
        # Only the model that has not seen the test rows can be asked about them.
        model, rows = Model.of(models.on_train, card), frame.iloc[scoring.splits.test]
        importance = permutation_importance(
            model, rows, scoring.test_truth, scoring.metric, scoring.seed, refit.predict_us
        )
    hits = fitter.memory.hits if fitter.memory else 0
    return replace(conclude(record, kept), cached_trials=hits, importance=importance)


def _search(
    fitter: Fitter, budget: Budget | None, progress: Progress
) -> list[Candidate[Predictions]]:
    scoring = fitter.plan.scoring

    def refit_early(candidate: Candidate[Predictions]) -> None:
        entry = scoring.judge.choose(candidate)
        # Under a budget, the time for final fits goes to the best candidates, once they are known.
        if entry.status == "ok" and not budget:
            fitter.request(entry)

    return Search(
        fitter.plan.candidates,
        fitter.dispatcher,
        scoring.judge,
        race=scoring.config.evaluation.search == "race",
        budget=budget,
        memory=fitter.memory,
        on_candidate=refit_early,
        progress=progress,
    ).run()


def _budget(plan: Plan, started: float) -> Budget | None:
    config = plan.scoring.config
    if not (seconds := config.evaluation.time_budget):
        return None
    closing_s = _CLOSING_S + _CLOSING_S_A_ROW * len(plan.dataset)
    return Budget(seconds, started + seconds, closing_s, 1 + (config.output.refit == "all"))
