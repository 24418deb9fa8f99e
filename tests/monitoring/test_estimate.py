"""The score without labels, dates, text, and the trend."""

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from fitrank import ConfigError, monitor

LINEAR = [{"name": "logistic_regression", "params": {"C": [1]}}]
COSTS = {"costs": {"false_negative": 4, "false_positive": 1}}
START = pd.Timestamp("2024-01-01")


def draw(seed, n_rows, scale=1.0, slope=2.0):
    """A smaller `scale` makes the rows harder, and another `slope` changes what they mean."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": scale * rng.normal(size=n_rows), "z": rng.normal(size=n_rows)})
    return frame.assign(y=(slope * frame.x - 1 + rng.logistic(size=n_rows) > 0).astype(int))


def dated(frame, first, days):
    offsets = first + np.arange(len(frame)) * days // len(frame)
    return frame.assign(day=START + pd.to_timedelta(offsets, "D"))


def train(table, models=LINEAR, metric="roc_auc", **sections):
    sections |= {"evaluation": {"primary_metric": metric}, "output": {"report": False}}
    return generated.run(table, models, preprocessing="auto", **sections)


@pytest.fixture(scope="module")
def results():
    return train(draw(0, 6000), decision=COSTS)


@pytest.mark.parametrize("scale", [0.4, 1, 2])
def test_the_estimate_follows_a_change_in_the_rows(results, scale):
    batch, model = draw(1, 20_000, scale), results.best_model()
    found = monitor(results, batch.drop(columns="y"))
    auc, cost = found.estimates
    true = metrics.roc_auc_score(batch.y, model.predict_proba(batch)[:, 1])
    assert found.estimated.value == pytest.approx(true, abs=0.02)
    assert found.to_dict()["estimated"] == vars(auc.found) and auc.worse == (scale < 1)
    (_, false_alarms), (misses, _) = metrics.confusion_matrix(batch.y, model.predict(batch))
    assert cost.found.low < (4 * misses + false_alarms) / len(batch) < cost.found.high


def test_the_interval_holds_for_small_batches(results):
    found = [monitor(results, draw(seed, 150, 0.7)) for seed in range(1, 31)]
    held = [f.estimated.low < f.scores[0].found.value < f.estimated.high for f in found]
    assert np.mean(held) >= 0.85


def test_it_says_that_it_cannot_see_a_change_of_meaning(results):
    found = monitor(results, draw(1, 2000, slope=0).drop(columns="y"))
    assert found.estimated.value > 0.8 and "only labels show" in " ".join(repr(found).split())


def test_several_classes_are_estimated_and_numbers_are_not():
    table = generated.classes(4000, 3)
    found = monitor(train(table[:2000], metric="f1_macro"), table[2000:])
    assert found.estimated.value == pytest.approx(found.scores[0].found.value, abs=0.03)
    table = generated.numbers()
    found = monitor(train(table, ["ridge"], "r2"), table.drop(columns="y"))
    assert found.to_dict()["estimated"] is None and "no estimate" in repr(found)


def test_dates_may_move_on_but_not_back_or_to_other_weekdays():
    trained = train(dated(draw(0, 1500), 0, 300))
    later = dated(draw(1, 1000), 300, 90)
    assert not monitor(trained, later).drift
    assert monitor(trained, dated(later, -400, 90)).drifted == ["day"]
    (day,) = (c for c in monitor(trained, later[later.day.dt.day_of_week > 4]).columns if c.drifted)
    assert day.name == "day" and "Sunday" in day.change.what


def test_the_weekdays_on_which_quarters_begin_are_no_drift():
    quarters = pd.date_range("1998", periods=74, freq="QS").repeat(20)
    table = draw(0, len(quarters)).assign(day=quarters)
    later = table.day >= "2015"
    assert not monitor(train(table[~later]), table[later]).drifted


def test_free_text_is_watched_by_its_words_and_length():
    def noted(seed, common="late", length=8):
        rng, frame = np.random.default_rng(seed), draw(seed, 600)
        words = [common] * 20 + [a + b + "o" for a in "bcdfghklm" for b in "aeiuy"]
        return frame.assign(note=[" ".join(each) for each in rng.choice(words, (600, length))])

    trained = train(noted(0))
    assert not monitor(trained, noted(1)).drifted
    for batch, what in ((noted(1, "lost"), '"late"'), (noted(1, length=12), "characters long")):
        (note,) = (column for column in monitor(trained, batch).columns if column.drifted)
        assert note.name == "note" and what in note.change.what


def test_a_rise_in_missing_values_is_drift():
    def gappy(seed, every):
        return draw(seed, 1000).assign(z=lambda t: t.z.mask(t.index % every == 0))

    found = monitor(train(gappy(0, 20)), gappy(1, 4))
    assert found.drifted == ["z"] and found.columns[1].missing.found == 0.25


@pytest.mark.parametrize("spell", [lambda day: day, lambda day: day.dt.strftime("%d/%m/%Y")])
def test_the_trend_shows_when_a_change_began(results, spell, tmp_path):
    batch = pd.concat([dated(draw(1, 900), 0, 91), dated(draw(2, 900, 0.3), 91, 91)])
    found = monitor(results, batch.assign(day=spell(batch.day)), time="day")
    assert [period.name for period in found.periods] == [f"2024-0{i}" for i in range(1, 7)]
    assert [period.drifted for period in found.periods] == [[]] * 3 + [["x"]] * 3
    may, rows = found.periods[4], batch[batch.day.dt.month == 5]
    true = metrics.roc_auc_score(rows.y, results.best_model().predict_proba(rows)[:, 1])
    assert (may.rows, may.score.found.value) == (len(rows), pytest.approx(true))
    assert may.estimates[0].worse and not found.periods[0].estimates[0].worse
    assert "2024-05" in (found.export(tmp_path / "out") / "report.html").read_text()


def test_the_trend_takes_the_models_own_time_and_refuses_an_absent_one():
    trained, later = train(dated(draw(0, 900), 0, 300), time="day"), dated(draw(1, 400), 301, 28)
    found = monitor(trained, later.drop(columns="y"))
    assert found.time == "day" and [period.rows for period in found.periods] == [100] * 4
    with pytest.raises(ConfigError, match='no column "when"'):
        monitor(trained, later, time="when")


def test_the_page_has_a_date_a_direction_and_marks_what_is_real_but_small(results, tmp_path):
    found = monitor(results, draw(1, 20_000).assign(z=lambda t: t.z + 0.13))
    html = (found.export(tmp_path / "out") / "report.html").read_text()
    assert not found.drift and found.checked_at[:10] in html
    assert "roc_auc (higher is better)" in html and "cost (lower is better)" in html
    assert '<span class="tag">real but small' in html


def test_the_estimate_for_new_groups_does_not_trust_what_was_learned_of_the_old():
    def people(seed):
        rng, who = np.random.default_rng(seed), np.arange(60).repeat(10)
        traits = rng.normal(size=(60, 3))[who] + rng.normal(0, 0.01, (600, 3))
        frame = pd.DataFrame(traits, columns=["a", "b", "c"])
        return frame.assign(patient_id=[f"p{seed}-{n}" for n in who], y=rng.integers(0, 2, 60)[who])

    knn = [{"name": "knn", "params": {"n_neighbors": [3]}}]
    trained = train(people(0), knn, "accuracy")
    assert trained.leaderboard().cv_accuracy[0] > 0.9
    assert monitor(trained, people(1).drop(columns="y")).estimated.value < 0.7
