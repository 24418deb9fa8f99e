"""The leaderboard and the trials, as rows of plain values."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import pandas as pd

from fitrank.candidates import Candidate, label_of
from fitrank.metrics import Metric, Unscorable
from fitrank.ranking import Entry, Predictions, Ranking, cv_score
from fitrank.runs.refits import Refits, output_on_test, refit_of
from fitrank.runs.scoring import Scoring

Row = dict[str, Any]

_TEXT = ("model", "reduction", "status", "best_params", "error", "notes")


def plain_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON can hold them. Any other object becomes its repr."""
    return {name: _plain(value) for name, value in params.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    finite = not isinstance(value, float) or abs(value) < float("inf")
    return value if finite and isinstance(value, str | int | float | None) else repr(value)


def params_text(params: Mapping[str, Any]) -> str:
    return json.dumps(plain_params(params), ensure_ascii=False)


def leaderboard_rows(scoring: Scoring, ranking: Ranking, refits: Refits) -> list[Row]:
    ranked = enumerate(ranking.entries, 1)
    return [
        _row(entry, rank if entry.status == "ok" else None, scoring, ranking, refits)
        for rank, entry in ranked
    ]


def leaderboard_frame(rows: list[Row]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame["best_params"] = ["" if p is None else params_text(p) for p in frame["best_params"]]
    numbers = dict.fromkeys(frame.columns.difference([*_TEXT, "rank", "tied"]), "float64")
    return frame.astype(numbers | {"rank": "Int64"})


def _row(entry: Entry, rank: int | None, scoring: Scoring, ranking: Ranking, refits: Refits) -> Row:
    candidate = entry.candidate
    notes = list(candidate.notes)

    def scored(what: str, score: Callable[[], float]) -> float | None:
        if entry.setting is None:
            return None
        try:
            return score()
        except Unscorable as reason:
            if not any(str(reason) in note for note in notes):
                notes.append(f"No {what}: {reason}")
            return None

    def on_test(metric: Metric) -> float:
        return metric.score(scoring.test_truth, output_on_test(entry, scoring, refits))

    primary = scoring.metric
    row: Row = {
        "rank": rank,
        "model": candidate.model,
        "reduction": candidate.reduction,
        "status": entry.status,
        "tied": entry.status == "ok" and entry.label in ranking.tied,
        f"cv_{primary.name}": entry.score,
        "cv_std": entry.std,
        f"test_{primary.name}": scored("test score", partial(on_test, primary)),
    }
    for metric in scoring.secondary:
        row[f"test_{metric.name}"] = scored(metric.name, partial(on_test, metric))
        on_folds = partial(cv_score, entry, scoring.validation, metric)
        row[f"cv_{metric.name}"] = scored(metric.name, on_folds)

    setting = None if entry.setting is None else candidate.settings[entry.setting]
    refit = refit_of(entry, scoring, refits)
    fold_s = fmean(setting.fit_s) if setting else None
    return row | {
        "fit_s": refit.fit_s if refit else fold_s,
        "predict_us": refit.predict_us if refit else None,
        "best_params": plain_params(setting.params | setting.learned) if setting else None,
        "error": entry.error,
        "notes": " ".join([*notes, *_unfinished(entry)]),
    }


def _unfinished(entry: Entry) -> Iterator[str]:
    settings = entry.candidate.settings
    if entry.status != "ok":
        return
    pairs = zip(settings, entry.setting_errors, strict=True)
    if failed := [error for setting, error in pairs if error and setting.status != "dropped"]:
        yield f"{len(failed)} of {len(settings)} settings failed: {failed[0]}"
    if dropped := sum(setting.status == "dropped" for setting in settings):
        yield f"{dropped} of {len(settings)} settings were dropped before the last fold."


def trials_frame(candidates: Sequence[Candidate[Predictions]], ranking: Ranking) -> pd.DataFrame:
    """A row for each setting and fold. A fold that was never run has the setting's status."""
    rows: list[tuple[Any, ...]] = []
    n_folds = len(ranking.winner.fold_scores)
    scored = {entry.label: entry.trial_scores for entry in ranking.entries}
    for candidate in candidates:
        for setting, scores in zip(candidate.settings, scored[candidate.label], strict=True):
            head = (candidate.model, candidate.reduction, params_text(setting.params))
            for fold in range(n_folds):
                fit_s = setting.fit_s[fold] if fold < len(setting.fit_s) else None
                if fold < len(scores):
                    rows.append((*head, fold, "ok", scores[fold], fit_s))
                else:
                    status = setting.status if fit_s is None else "failed"
                    rows.append((*head, fold, status, None, fit_s))
    columns = ["model", "reduction", "params", "fold", "status", "score", "fit_s"]
    return pd.DataFrame(rows, columns=columns).astype({"score": float, "fit_s": float})


def row_label(row: Row) -> str:
    return label_of(row["model"], row["reduction"])
