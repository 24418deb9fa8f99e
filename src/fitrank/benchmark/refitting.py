"""After the ranking: fits for the test scores, for the model to save, and for other scenarios."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitrank.analysis import explain_columns
from fitrank.benchmark.card import make_card
from fitrank.benchmark.fitting import every_row, fitter_for, folds_of, training_rows
from fitrank.benchmark.planning import Plan
from fitrank.data import Dataset
from fitrank.metrics import Output
from fitrank.models import Setting
from fitrank.predictor import Model, Saved
from fitrank.ranking import Entry, Ranking
from fitrank.runs import Refit, Refits, Run, Scenario, SettingKey, members
from fitrank.search import Fitter, Trial

_NO_TIME = "The time budget left no room to fit it on all training rows."


@dataclass(frozen=True)
class FinalFits:
    """Each member of the saved model, fitted on the training rows and as it is to be saved."""

    on_train: list[Trial]
    to_save: list[Trial]


def refit(plan: Plan, fitter: Fitter, ranking: Ranking, done: Refits) -> tuple[Refits, FinalFits]:
    """A test output for every ranked candidate, beyond those that are `done`."""
    config, train = plan.scoring.config, training_rows(plan)
    saved = _settings(plan, ranking, [plan.scoring.to_save(ranking)]).values()
    rows = every_row(plan) if config.output.refit == "all" else train
    to_save = [fitter.submit(setting, rows, model=True, priority=-3) for setting in saved]
    on_train = [fitter.submit(setting, train, model=True, priority=-2) for setting in saved]
    winner = _settings(plan, ranking, [ranking.winner]).values()
    needed = [fitter.submit(setting, train, priority=-1) for setting in winner]
    ranked = _settings(plan, ranking, [entry for entry in ranking.entries if entry.status == "ok"])
    fits = {
        key: fitter.submit(setting, train, priority=rank if config.evaluation.time_budget else 0)
        for rank, (key, setting) in enumerate(ranked.items())
        if key not in done
    }
    fitter.wait([*to_save, *on_train, *needed])
    trials = fitter.wait_within_budget(list(fits.values()))
    made = {
        key: Refit(t.output, t.fit_s, t.predict_us, t.error) if t else Refit(None, error=_NO_TIME)
        for key, t in zip(fits, trials, strict=True)
    }
    return {**done, **made}, FinalFits(fitter.wait(on_train), fitter.wait(to_save))


def fit_scenarios(plan: Plan, fitter: Fitter, ranking: Ranking) -> tuple[Scenario, ...]:
    return tuple(_fit_scenario(scenario, plan, fitter, ranking) for scenario in plan.scenarios)


def with_model(run: Run, fits: FinalFits, dataset: Dataset) -> Run:
    scoring, frame = run.scoring, dataset.table.frame
    card, weights = make_card(run, frame), list(members(run.saved).values())

    def model_of(trials: Sequence[Trial]) -> Model | None:
        fitted = [trial.model for trial in trials if trial.model]
        return Model.of(fitted, card, weights) if len(fitted) == len(trials) else None

    if not (model := model_of(fits.to_save)):
        error = next(trial.error for trial in fits.to_save if not trial.model)
        return replace(
            run, model=Saved.absent(f"{card.label} could not be fitted once more. {error}")
        )
    run, tested = replace(run, model=Saved.of(model)), run.refit(run.saved)
    # Only the model that has not seen the test rows can be asked about them.
    if scoring.config.output.report and tested and (unseen := model_of(fits.on_train)):
        rows = frame[[column.name for column in card.inputs]].iloc[scoring.splits.test]
        asked = (unseen.own_output, card.rule, rows, scoring.test_truth, scoring.metric)
        importance, effects = explain_columns(*asked, scoring.seed, tested.predict_us)
        run = replace(run, importance=importance, effects=effects)
    return run


def _settings(plan: Plan, ranking: Ranking, entries: Sequence[Entry]) -> dict[SettingKey, Setting]:
    searched = {entry.label: entry.candidate for entry in ranking.entries}
    keys = (key for entry in entries for key in members(entry))
    return {(label, at): plan.final_setting(searched[label], at) for label, at in keys}


def _fit_scenario(scenario: Scenario, plan: Plan, fitter: Fitter, ranking: Ranking) -> Scenario:
    # Both models that the verdict offers need the cautious figure.
    offered = [ranking.winner, ranking.recommended]
    settings = _settings(
        plan, ranking, offered if scenario.cautious else [plan.scoring.to_save(ranking)]
    )
    folds = folds_of(scenario, plan)
    if scenario.kind != "without":
        return replace(scenario, refits=_cross_validate(fitter, settings, folds))
    # Without its easy column a boosted model needs other rounds, so it finds them anew.
    unfitted = {candidate.label: candidate.settings for candidate in plan.candidates}
    settings = {(label, at): unfitted[label][at] for label, at in settings}
    blind = replace(plan, dataset=_shuffled(plan.dataset, scenario.columns))
    with fitter_for(blind, cache=False, here=True) as other:
        return replace(scenario, refits=_cross_validate(other, settings, folds))


def _cross_validate(fitter: Fitter, settings: dict[SettingKey, Setting], folds: range) -> Refits:
    fits = {key: [fitter.submit(each, fold) for fold in folds] for key, each in settings.items()}
    refits = {}
    for key, asked in fits.items():
        outputs = [trial.output for trial in fitter.wait(asked) if trial.output is not None]
        refits[key] = Refit(Output.stack(outputs) if len(outputs) == len(folds) else None)
    return refits


def _shuffled(dataset: Dataset, columns: Sequence[str]) -> Dataset:
    """These columns tell nothing any more, and any pipeline that names them still runs."""
    frame = dataset.table.frame
    order = np.random.default_rng(0).permutation(len(frame))
    frame = frame.assign(**{name: frame[name].array.take(order) for name in columns})
    return replace(dataset, table=replace(dataset.table, frame=frame))
