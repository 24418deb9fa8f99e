import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fitrank import ConfigError
from fitrank.models.preprocessing import Encoder, automatic, from_numbering, placed, restore
from fitrank.tables import from_frame

FORMS = ("native", "engineered", "ordinal", "scaled", "smooth")
KINDS = {"size": "number", "day": "date", "flag": "number", "town": "category", "age": "number"}


def table(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    gap = rng.random((4, n_rows)) < 0.1
    moments = pd.to_datetime(rng.integers(-2e9, 2e9, n_rows), unit="s")
    return pd.DataFrame(
        {
            "size": np.where(gap[0], np.nan, rng.normal(size=n_rows)),
            "day": moments.where(~gap[1]),
            "flag": pd.Categorical(np.where(gap[2], None, rng.choice(["TRUE", "False"], n_rows))),
            "town": pd.Categorical(np.where(gap[3], None, rng.integers(0, 60, n_rows).astype(str))),
            "age": rng.integers(20, 60, n_rows),
        }
    )


def target(rows):
    return (rows["size"].fillna(0) * (rows.age - 40)).to_numpy()


def pipeline(form):
    return Pipeline(automatic(Encoder(KINDS), form))


def test_dates_and_flags_are_what_pandas_reads():
    rows = table()
    result = Encoder(KINDS).fit_transform(rows)
    parts = ("year", "month", "day", "day_of_week", "day_of_year", "hour")
    expected = np.column_stack([getattr(rows.day.dt, part) for part in parts])
    np.testing.assert_array_equal(result[:, 5:10], expected[:, 1:])
    years = expected[:, 0] + (expected[:, 4] - 0.5) / 365
    np.testing.assert_allclose(2025 + result[:, 4], years, atol=0.01, rtol=0)
    stored = from_numbering([], [], ["day"], 250, [])
    np.testing.assert_array_equal(stored.transform(rows), expected)
    np.testing.assert_array_equal(
        result[:, 2], rows.flag.map({"TRUE": 1, "False": 0}).astype(float)
    )


def test_a_date_is_never_extrapolated_and_parts_that_have_not_come_round_are_constant():
    def encoded(days, asked):
        dates = [pd.DataFrame({"d": pd.date_range("2024-03-04", periods=n)}) for n in (days, asked)]
        return Encoder({"d": "date"}).fit(dates[0]).transform(dates[1])

    assert (np.ptp(encoded(7, 200), axis=0) > 0).tolist() == [True, *[False] * 5]
    assert np.ptp(encoded(7, 200)[6:], axis=0).max() == 0
    assert (np.ptp(encoded(90, 400), axis=0) > 0).tolist() == [1, 0, 1, 1, 0, 0]
    assert (np.ptp(encoded(400, 800)[400:], axis=0) > 0).tolist() == [0, 1, 1, 1, 1, 0]


def skewed(seed, n_rows=600):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.lognormal(size=(n_rows, 4)), columns=list("abcd"))
    return rows, rng.normal(0, 0.1, n_rows)


def r2(form, model, make_target, units=1.0):
    (rows, noise), (new, new_noise) = skewed(0), skewed(1)
    steps = [*automatic(Encoder(dict.fromkeys(rows, "number")), form), ("model", model)]
    fitted = Pipeline(steps).fit(rows * units, make_target(rows) + noise)
    return fitted.score(new * units, make_target(new) + new_noise)


def test_a_skewed_column_is_bent_only_where_that_helps():
    assert r2("scaled", Ridge(), lambda rows: np.log(rows.a) + rows.b / 2) < 0.85
    assert r2("smooth", Ridge(), lambda rows: np.log(rows.a) + rows.b / 2) > 0.97


def test_the_ratio_that_a_target_follows_becomes_a_column():
    stumps = HistGradientBoostingRegressor(max_depth=1, max_iter=30, learning_rate=0.3)
    native, engineered = (
        r2(form, stumps, lambda rows: (rows.a > rows.c) * 1.0) for form in FORMS[:2]
    )
    assert native < 0.7 < 0.85 < engineered


@pytest.mark.parametrize("form", FORMS)
def test_the_units_of_a_column_change_nothing(form):
    model = Ridge() if form in ("scaled", "smooth") else RandomForestRegressor(5, random_state=0)
    scores = [
        r2(form, model, lambda rows: np.log(rows.a / rows.b) + rows.c, units)
        for units in (1.0, np.array([1e-12, 1e40, 1e-5, 1000]))
    ]
    assert scores[1] == pytest.approx(scores[0], abs=1e-4)


def test_categories_are_coded_by_frequency_and_the_rest_share_a_code():
    encoder = Encoder({"c": "category"}, max_categories=3)
    encoder.fit(pd.DataFrame({"c": [*"bbbbaa", None, None, None, "z"]}))
    assert encoder.transform(pd.DataFrame({"c": ["b", None, "a", "z", "new"]})).T.tolist() == [
        [0, 1, 2, 3, 3]
    ]


def test_imputing_and_scaling_agree_with_scikit_learn():
    old, new = table(), table(seed=1)
    imputer = SimpleImputer(add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    both = [("a", one_hot, [0]), ("b", make_pipeline(imputer, StandardScaler()), slice(1, None))]
    references = {
        "ordinal": make_pipeline(Encoder(KINDS), imputer),
        "scaled": make_pipeline(Encoder(KINDS, max_categories=40), ColumnTransformer(both)),
    }
    for form, reference in references.items():
        expected = reference.fit(old).transform(new)
        np.testing.assert_allclose(pipeline(form).fit(old).transform(new), expected, atol=1e-12)


@pytest.mark.parametrize("form", FORMS)
def test_the_state_is_plain_data_and_gives_the_same_outputs(form):
    fitted, new = pipeline(form).fit(table(), target(table())), table(seed=1)
    X = from_frame(new)
    for _, step in fitted.steps:
        written = json.dumps(step.state(), default=lambda a: {"array": [a.tolist(), a.dtype.name]})
        state = json.loads(
            written, object_hook=lambda d: np.array(*d["array"]) if "array" in d else d
        )
        X = restore(state).transform(X)
    np.testing.assert_array_equal(X, fitted.transform(new))
    np.testing.assert_array_equal(X[[7]], fitted.transform(new.iloc[[7]]))


def test_a_state_that_no_step_gives_is_refused():
    state = Encoder(KINDS).fit(table()).state()
    for change in ({"step": "Popen"}, {"params": {"a": 1}}, {"learned": {"transform": 1}}):
        with pytest.raises(ValueError, match="step"):
            restore(state | change)


@pytest.mark.parametrize("form", FORMS)
def test_each_output_names_the_column_that_moves_it(form):
    rows, other = table(), table(seed=1)
    fitted, sources = pipeline(form).fit(rows, target(rows)), None
    for _, step in fitted.steps:
        sources = step.sources(sources)
    before = fitted.transform(rows)
    assert len(sources) == before.shape[1]
    for name in KINDS:
        after = fitted.transform(rows.assign(**{name: other[name]}))
        moved = ~np.isclose(before, after, equal_nan=True).all(axis=0)
        named = np.array([name in source for source in sources])
        assert (moved == named)[before.any(axis=0)].all()


def test_the_steps_work_in_a_pipeline_that_is_cloned():
    rows = table()
    model = Pipeline([*automatic(Encoder(KINDS), "scaled"), ("model", Ridge())])
    assert clone(model).set_params(encode__max_categories=5)["encode"].max_categories == 5
    assert cross_val_score(model, rows, rows.age, error_score="raise").min() > 0.99


def test_transforming_imports_neither_scikit_learn_nor_pandas():
    steps = [step.state() for _, step in pipeline("scaled").fit(table()).steps]
    script = """
import pickle, sys
from fitrank.models.preprocessing import restore
states, X = pickle.load(sys.stdin.buffer)
for state in states:
    X = restore(state).transform(X)
print(len(X), sorted({"sklearn", "pandas", "scipy"} & sys.modules.keys()))
"""
    given = pickle.dumps((steps, from_frame(table(5))))
    done = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True)
    assert done.stdout.decode().strip() == "5 []", done.stderr


@pytest.mark.parametrize(
    ("form", "model"),
    [("native", HistGradientBoostingRegressor()), ("ordinal", RandomForestRegressor(10))],
)
@pytest.mark.parametrize("constraint", [[0, 0, 0, 0, -1], {"age": -1}])
def test_a_constraint_lands_on_the_users_column(form, model, constraint):
    rows = table()
    steps = [*automatic(Encoder(KINDS), form), ("model", model)]
    setting = placed(steps, {"model__monotonic_cst": constraint})
    fitted = clone(Pipeline(steps)).set_params(**setting)
    fitted.fit(rows, rows.age + 10 * rows["size"].fillna(0))
    assert (fitted.predict(rows.assign(age=59)) <= fitted.predict(rows.assign(age=20))).all()
    assert (
        fitted.predict(rows.assign(size=2.0)).mean()
        > 20 + fitted.predict(rows.assign(size=-2.0)).mean()
    )


def test_sets_of_interacting_columns_follow_them():
    steps = [("encode", Encoder(KINDS)), ("model", HistGradientBoostingRegressor())]
    for sets, moved in [([[0, "town"], [4]], [[0, 1], [3]]), ("[[0, 3], [4]]", "[[0, 1], [3]]")]:
        assert placed(steps, {"model__interaction_cst": sets}) == {"model__interaction_cst": moved}


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ([0, 0, 0, 1, 0], '"town" is not a number'),
        ([1, 0], "each of the 5 columns"),
        ({"agee": 1}, '"agee" is not a column.*age'),
    ],
)
def test_a_constraint_that_fits_no_column_is_refused(constraint, message):
    model = HistGradientBoostingRegressor(monotonic_cst=constraint)
    with pytest.raises(ConfigError, match=message):
        placed([("encode", Encoder(KINDS)), ("model", model)], {})
