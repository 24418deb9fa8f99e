"""Paired gaps, rows that belong together, and the baseline."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fitrank import ConfigError, DataError, compare, interval, score
from fitrank.cli import invoke


def answers(seed, questions=40, each=10):
    """Two equal systems, each with its own luck on each question."""
    rng = np.random.default_rng(seed)
    question = np.repeat(np.arange(questions), each)
    luck = rng.normal(size=(2, questions))[:, question]
    return question, *(luck + rng.normal(size=luck.shape))


def width(ends):
    return ends[1] - ends[0]


def test_the_gap_is_that_of_a_paired_t_test():
    rng = np.random.default_rng(0)
    a = rng.normal(size=300) * 10
    b = a - 0.2 + rng.normal(size=300)
    first, second = compare(None, {"b": b, "a": a}, "mean", n_resamples=5000).itertuples()
    assert (first.system, first.gap, first.gap_low, first.gap_high) == ("a", 0, 0, 0)
    assert (first.mean, second.gap) == pytest.approx((a.mean(), (b - a).mean()))
    paired = stats.ttest_rel(b, a).confidence_interval()
    assert (second.gap_low, second.gap_high) == pytest.approx(paired, abs=0.008)


def test_a_gap_holds_zero_just_when_the_systems_are_tied():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(20):
        truth = rng.normal(size=100)
        systems = {i: truth + rng.normal(0, 1 + i / 8, 100) for i in range(5)}
        board = compare(truth, systems, "rmse", n_resamples=200)
        assert board.gap.is_monotonic_increasing and (board.tied == (board.gap_low <= 0)).all()
        seen |= set(board.tied[1:])
    assert seen == {True, False}


def test_the_rows_needed_are_those_of_a_power_calculation():
    noise = stats.zscore(np.random.default_rng(0).normal(size=400))
    systems = {"a": np.zeros(400), "b": noise - 0.05, "copy": np.zeros(400), "bad": noise - 5}
    needed = compare(None, systems, "mean", n_resamples=4000).attrs["rows_needed"]
    assert needed == {"copy": None, "b": pytest.approx(((1.96 + 0.84) / 0.05) ** 2, rel=0.12)}


def test_equal_systems_on_grouped_rows_are_seldom_told_apart():
    told = np.zeros(2)
    for seed in range(100):
        question, a, b = answers(seed)
        for at, group in enumerate((question, None)):
            board = compare(None, {"a": a, "b": b}, "mean", group=group, n_resamples=100)
            told[at] += not board.tied.all()
    assert told[0] <= 5 and told[1] > 25


def test_copies_of_a_sentence_in_one_group_add_nothing():
    said = ["a b c d"] * 30
    heard = ["a b c d"[: 1 + 2 * (i % 4)] for i in range(30)]
    copies = interval("wer", said * 5, heard * 5, group=[*range(30)] * 5)
    assert copies == pytest.approx(interval("wer", said, heard), abs=0.01)


@pytest.mark.parametrize(
    ("name", "spell", "shuffled", "grouped"),
    [
        ("question_id", lambda q: q // 3, True, True),
        ("item", lambda q: [f"q{each}" for each in q], True, True),
        ("number", lambda q: q, False, True),
        ("region", lambda q: [f"r{each % 6}" for each in q], False, False),
        (
            "town",
            lambda q: [f"t{n}" for n in np.random.default_rng(0).geometric(0.13, 400)],
            False,
            False,
        ),
        ("age", lambda q: np.random.default_rng(0).poisson(40, len(q)), False, False),
        ("amount", lambda q: np.random.default_rng(0).integers(0, 2000, len(q)), False, False),
        ("row_id", lambda q: np.arange(len(q)), False, False),
    ],
)
def test_an_identifier_that_repeats_groups_the_rows_unasked(name, spell, shuffled, grouped):
    question, errors, _ = answers(0)
    table = pd.DataFrame({name: spell(question), "y": 0.0, "guess": errors})
    table = table.sample(frac=1, random_state=0) if shuffled else table
    found, asked, by_rows = (
        interval("mae", table, table.guess, target="y", group=group)
        for group in (None, name, False)
    )
    assert found == (asked if grouped else by_rows)


def test_rows_that_share_an_id_are_matched_only_where_that_is_safe():
    truth = pd.DataFrame({"q": [1, 1, 2, 2, 3], "y": [1.0, 1, 5, 5, 9]})
    output = pd.DataFrame({"q": [3, 2, 1, 2, 1], "prediction": [9.0, 5, 1, 6, 2]})
    assert score("mae", truth, output, id="q") == pytest.approx(0.4)
    truth["y"] = [1.0, 2, 5, 6, 9]
    assert score("mae", truth, output.sort_values("prediction"), id="q") == 0
    with pytest.raises(DataError, match="one order"):
        score("mae", truth, output, id="q")


@pytest.mark.parametrize(
    ("group", "error", "message"),
    [
        ([1, 2], DataError, "2 values"),
        ([1, 1, 1], DataError, "one group"),
        ("q", ConfigError, "not a table"),
    ],
)
def test_groups_that_do_not_fit_are_refused(group, error, message):
    with pytest.raises(error, match=message):
        interval("mae", [1.0, 2, 3], [1.0, 3, 3], group=group)


def test_errors_that_wander_in_time_widen_the_interval():
    errors = 5 + np.random.default_rng(0).normal(size=800).cumsum() / 10
    truth = pd.DataFrame({"day": pd.date_range("2024", periods=800), "y": np.arange(800) % 2 * 4.0})
    by_time, by_rows = (
        interval("mae", truth, truth.y + errors, target="y", time=time) for time in ("day", None)
    )
    assert width(by_time) > 5 * width(by_rows)
    assert score("mase", truth, truth.y + errors, time="day") == pytest.approx(
        abs(errors).mean() / 4
    )


def test_passing_every_test_leaves_some_doubt():
    low, high = interval("mean", None, np.ones(20))
    assert 0.8 < low < 0.86 and high == 1


def test_many_rows_are_resampled_by_their_cells_to_the_same_interval():
    rng = np.random.default_rng(0)
    truth = rng.random(5000) < 0.2
    flagged = truth ^ (rng.random(5000) < 0.1)
    by_cells, by_rows = (
        interval("f1", truth, flagged, weight=weight, n_resamples=3000)
        for weight in (None, np.ones(5000))
    )
    assert width(by_cells) == pytest.approx(width(by_rows), rel=0.06)


def test_the_command_ranks_a_judges_scores_by_question(tmp_path, capsys):
    question, *scores = answers(1)
    for name, each in zip("ab", scores, strict=True):
        table = pd.DataFrame({"q": question, "score": each, "seconds": 1.5})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    files = [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    options = ["--no-truth", "-m", "mean", "--group", "q", "--out", str(tmp_path / "out")]
    assert invoke(["score", *files, *options]) == 0
    rows = json.loads((tmp_path / "out/leaderboard.json").read_text())
    expected = compare(None, dict(zip("ab", scores, strict=True)), "mean", group=question)
    pd.testing.assert_frame_equal(pd.DataFrame(rows), expected)
    printed = capsys.readouterr().out
    assert "40 groups" in printed and "rows like these 400 would tell them apart" in printed


@pytest.mark.parametrize(
    ("metric", "sentence"),
    [
        ("accuracy", 'Always answering "0" scores 0.750.'),
        ("f1", 'Always answering "1" scores 0.400.'),
        ("log_loss", "the classes' shares scores 0.562."),
        ("mae", "Always answering 0 scores 0.250."),
    ],
)
def test_the_baseline_comes_with_its_figure(metric, sentence, tmp_path, capsys):
    (tmp_path / "t.csv").write_text("y\n" + "1\n0\n0\n0\n" * 100)
    (tmp_path / "a.csv").write_text("prediction,probability\n" + "1,0.8\n0,0.3\n" * 200)
    assert invoke(["score", str(tmp_path / "t.csv"), str(tmp_path / "a.csv"), "-m", metric]) == 0
    assert sentence in capsys.readouterr().out


def test_a_first_score_is_never_taken_for_a_header(tmp_path):
    (file := tmp_path / "scores.txt").write_text("0\n0\n1\n1\n")
    with pytest.raises(DataError, match="may be a score"):
        score("mean", None, file)


def test_a_narrow_interval_is_printed_with_enough_digits_to_show_it(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("y\n" + "1\n0\n" * 10_000)
    (tmp_path / "a.csv").write_text("prediction\n" + "1\n0\n" * 9_997 + "0\n1\n" * 3)
    invoke(["score", str(tmp_path / "t.csv"), str(tmp_path / "a.csv"), "-m", "accuracy"])
    assert "accuracy 0.9997 (0.999" in capsys.readouterr().out
