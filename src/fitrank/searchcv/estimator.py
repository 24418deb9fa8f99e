"""GridSearchCV's interface and attributes, around the engine."""

from collections.abc import Mapping, Sequence
from numbers import Real
from time import perf_counter
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.utils import get_tags, indexable

from fitrank.searchcv.engine import Scores, Task, run_task
from fitrank.searchcv.scorers import by_name


class SearchCV(GridSearchCV):
    """GridSearchCV with the same values, sooner: settings and pipeline steps share their work.

    It takes the same parameters, and uses all cores unless `n_jobs` says otherwise. It leaves the
    search to GridSearchCV where fitted estimators or fit parameters are needed: for a scoring
    function that is not from `make_scorer`, training scores, `sample_weight`, metadata routing,
    callbacks, other array libraries, precomputed kernels, several targets or none.
    """

    cv: Any

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        scoring: Any = None,
        n_jobs: int | None = -1,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        settings = list(ParameterGrid(self.param_grid))
        tried = {id(value): value for setting in settings for value in setting.values()}
        watched = any(map(_has_callbacks, [self, *tried.values()]))
        if y is None or params.keys() - {"groups"} or watched or not self._suits_the_engine():
            return super().fit(X, y, **params)
        X, y = indexable(X, y)
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = [(np.asarray(a), np.asarray(b)) for a, b in cv.split(X, y, params.get("groups"))]
        task = Task(
            self.estimator, settings, X, y, splits, self.scoring, self.n_jobs, self.error_score
        )
        if (scores := run_task(task)) is None:
            # The folds may have come from a generator, which is now spent.
            given, self.cv = self.cv, splits
            try:
                return super().fit(X, y, **params)
            finally:
                self.cv = given
        self.n_splits_, self.cv_results_ = len(splits), _results(settings, scores)
        self._choose_and_refit(X, y)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    @property
    def _several(self) -> bool:
        return isinstance(self.scoring, Mapping | list | tuple | set)

    def _suits_the_engine(self) -> bool:
        if not hasattr(self.estimator, "__sklearn_tags__") or self.return_train_score is not False:
            return False
        named = isinstance(self.refit, str) and self.refit in by_name(self.scoring)
        refits = named or callable(self.refit) or self.refit is False or not self._several
        errors = self.error_score == "raise" or isinstance(self.error_score, Real)
        special = get_config()["enable_metadata_routing"] or get_config()["array_api_dispatch"]
        special |= get_tags(self.estimator).input_tags.pairwise
        return refits and errors and not special

    def _choose_and_refit(self, X: Any, y: Any) -> None:
        results, self.multimetric_ = self.cv_results_, self._several
        scorers = {k: check_scoring(self.estimator, v) for k, v in by_name(self.scoring).items()}
        self.scorer_ = scorers if self._several else scorers["score"]
        if self._several and not self.refit:
            return
        if callable(self.refit):
            self.best_index_ = self.refit(results)
        else:
            name = self.refit if self._several else "score"
            self.best_index_ = results[f"rank_test_{name}"].argmin()
            self.best_score_ = results[f"mean_test_{name}"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]
        if self.refit:
            best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            start = perf_counter()
            best.fit(X, y)
            self.best_estimator_, self.refit_time_ = best, perf_counter() - start
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_


def _has_callbacks(value: Any) -> bool:
    within = value.get_params().values() if isinstance(value, BaseEstimator) else ()
    return any(hasattr(each, "_skl_callbacks") for each in (value, *within))


def _results(settings: list[dict[str, Any]], scores: list[Scores]) -> dict[str, Any]:
    """`cv_results_`, with GridSearchCV's keys in its order."""
    results: dict[str, Any] = {}

    def store(key: str) -> None:
        values, scored = np.array([each[key] for each in scores]), key.startswith("test_")
        if scored:
            results.update({f"split{fold}_{key}": column for fold, column in enumerate(values.T)})
        results[f"mean_{key}"], results[f"std_{key}"] = values.mean(axis=1), values.std(axis=1)
        if scored:
            means = np.nan_to_num(results[f"mean_{key}"], nan=-np.inf)
            results[f"rank_{key}"] = rankdata(-means, method="min").astype(np.int32)

    store("fit_time")
    store("score_time")
    for name in dict.fromkeys(name for setting in settings for name in setting):
        given = [setting[name] for setting in settings if name in setting]
        numeric = all(isinstance(value, Real) for value in given)
        column = np.ma.masked_all(len(settings), np.array(given).dtype if numeric else object)
        for index, setting in enumerate(settings):
            if name in setting:
                column[index] = setting[name]
        results[f"param_{name}"] = column
    results["params"] = settings
    for key in scores[0]:
        if key.startswith("test_"):
            store(key)
    return results
