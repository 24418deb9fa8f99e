import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

from fitrank.errors import ConfigError, DataError
from fitrank.systems import compare, interval, score

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
TRUTH, GUESS = RNG.integers(0, 3, (2, 60))
IMAGE = np.zeros((12, 12))
SCENE = {"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": []}
BOX = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 0.5}


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "NA", "z"],
        [-5, 0, 7],
        [1.0, 2.0, 300.0],
        [0, 10**12, 5],
        np.array([-128, 0, 127], np.int8),
        np.array([3, 2**63 + 5, 2**63], np.uint64),
    ],
)
@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series, pd.Categorical])
def test_labels_of_any_type_in_any_container_score_alike(labels, kind):
    truth, guess = (kind(np.array(labels)[codes]) for codes in (TRUTH, GUESS))
    expected = sk.f1_score(TRUTH, GUESS, average="macro")
    assert score("f1_macro", truth, guess) == pytest.approx(expected)


@pytest.mark.parametrize(
    "labels",
    [
        *(["a", "b", "c"], ["é", "東", "🙂"], ["a", "b", "š"], [1, 2, 3], [0.0, 1.0, 2.0]),
        ["a long name, 1", "a long name, 2", "a long name, 10"],
    ],
)
def test_a_class_with_one_row_among_thousands_is_found(labels):
    truth = np.array(labels)[np.arange(5000) % 2]
    guess = truth.copy()
    truth[7] = labels[2]
    expected = sk.f1_score(truth, guess, average="macro")
    assert score("f1_macro", truth, guess) == pytest.approx(expected)


def test_a_class_that_is_only_predicted_counts_in_a_macro_average():
    truth, guess = ["b", "b", "c", "c"], ["a", "b", "c", "c"]
    assert score("f1_macro", truth, guess) == sk.f1_score(truth, guess, average="macro")


@pytest.mark.parametrize(
    ("no", "yes", "positive"),
    [
        (0, 1, None),
        (-1, 1, None),
        (False, True, None),
        ("No", "YES", None),
        (1, 0, 0),
        (1, 2, "2"),
        ("z", "a", "a"),
    ],
)
def test_a_metric_about_one_class_is_about_the_positive_one(no, yes, positive):
    truth, guess, chance = [yes, yes, no, no], [yes, no, no, no], [0.9, 0.3, 0.4, 0.1]
    assert score("recall", truth, guess, positive=positive) == 0.5
    assert score("roc_auc", truth, chance, positive=positive) == 0.75
    assert score("brier_score", truth, chance, positive=positive) == pytest.approx(0.1675)
    assert score("net_benefit@0.3", truth, chance, positive=positive) == pytest.approx(
        (2 - 3 / 7) / 4
    )


@pytest.mark.parametrize(
    ("other", "owner", "positive"),
    [("good", "bad", None), (1, 2, None), (1, 2, 1), ("yes", "no", None), (0, 1, None)],
)
def test_a_lone_probability_is_that_of_the_class_predicted_where_it_is_high(other, owner, positive):
    truth = [owner, owner, other, other]
    output = pd.DataFrame(
        {"prediction": [owner, other, other, other], "probability": [0.9, 0.3, 0.4, 0.1]}
    )
    assert score("roc_auc", truth, output, positive=positive) == 0.75
    assert score("brier_score", truth, output, positive=positive) == pytest.approx(0.1675)


@pytest.mark.parametrize("predicted", [["a", "a", "a", "a"], ["a", "b", "b", "a"]])
def test_a_lone_probability_that_no_prediction_explains_asks_for_its_class(predicted):
    output = pd.DataFrame({"prediction": predicted, "probability": [0.9, 0.3, 0.4, 0.1]})
    with pytest.raises(ConfigError, match="not obvious for which class"):
        score("roc_auc", ["a", "a", "b", "b"], output)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_any_kind_of_table_is_matched_by_ids_of_any_number_type(kind):
    truth = kind({"key": [1, 2, 3, 4], "y": [0, 1, 1, 1]})
    output = kind({"key": [4.0, 3.0, 2.0, 1.0], "prediction": [0, 1, 1, 0]})
    assert score("accuracy", truth, output, id="key") == 0.75


@pytest.mark.parametrize(
    ("label", "positive", "expected"), [("No", None, 0.04), ("yes", None, 0.64), ("a", "b", 0.04)]
)
def test_a_few_rows_of_one_class_have_a_probability_score(label, positive, expected):
    found = score("brier_score", [label] * 2, [0.2, 0.2], positive=positive)
    assert found == pytest.approx(expected)


def test_a_lone_probability_is_refused_beside_a_prediction_of_an_unknown_class():
    output = pd.DataFrame({"prediction": [1, 2], "probability": [0.1, 0.9]})
    with pytest.raises(DataError, match='row 2: "2" is not one of the classes'):
        score("log_loss", [1, 1], output)


def test_a_column_may_be_named_by_a_number():
    assert score("accuracy", pd.DataFrame([[0, 1], [1, 1]]), [0, 1], target=0) == 1


def test_the_interval_of_a_cost_stays_between_its_cheapest_and_dearest_outcome():
    truth, guess = [1, 0] * 10, [0, 0] + [1, 0] * 9
    low, high = interval("cost", truth, guess, costs={"false_negative": 5, "false_positive": 1})
    assert 0 <= low < 0.25 < high <= 5


def test_whole_numbers_and_margins_are_scores_too():
    assert score("roc_auc", [0, 1, 0, 1], [580, 700, 640, 600]) == 0.75
    assert score("roc_auc", [0, 1, 0, 1], [-3.2, 7.0, 0.4, 0.0]) == 0.75


def test_frames_are_matched_by_id_and_probabilities_by_the_name_of_their_class():
    truth = pd.DataFrame({"key": [1, 2, 3], "y": ["b", "a", "b"]})
    shares = {
        "probability_c": 0.1,
        "probability_b": [0.8, 0.7, 0.3],
        "probability_a": [0.1, 0.2, 0.6],
    }
    found = score("log_loss", truth, pd.DataFrame({"key": [3, 1, 2], **shares}), id="key")
    assert found == pytest.approx(-np.log([0.7, 0.6, 0.8]).mean())


@pytest.mark.parametrize(("keys", "message"), [([1, 1], "twice"), ([1, None], "row 2: .* empty")])
def test_the_truths_ids_must_be_present_and_distinct(keys, message):
    output = pd.DataFrame({"key": [1, 2], "prediction": [0, 1]})
    with pytest.raises(DataError, match=message):
        score("f1", pd.DataFrame({"key": keys, "y": [0, 1]}), output, id="key")


def test_costs_are_those_of_the_decision_section():
    costs = {"false_negative": {"column": "amount"}, "false_positive": 1}
    truth = pd.DataFrame({"y": [1, 1, 0], "amount": [10, 20, 30]})
    assert score("cost", truth, [1, 0, 1], costs=costs) == 7
    assert score("cost", [5, 5], [3, 6], costs={"under": 2, "over": 1}) == 2.5


@pytest.mark.parametrize(
    ("metric", "truth", "predicted", "message"),
    [
        ("accuracy", [0, 1, 1], [0, 1], "predicted has 2 rows, and truth has 3"),
        ("accuracy", [], [], "empty"),
        ("accuracy", np.ma.array([0, 1], mask=[0, 1]), [0, 1], "truth has masked values"),
        ("accuracy", [0], pd.DataFrame([[0, 1]], columns=["prediction"] * 2), "is repeated"),
        ("accuracy", [0, 1], [0.2, 0.9], "predicted, row 1: 0.2 is not a class"),
        ("accuracy", [0, np.nan], [0, 1], "truth, row 2: .*missing"),
        ("accuracy", ["a", "b"], ["a", None], "predicted, row 2: .*missing"),
        ("accuracy", ["a", "b"], ["a", float("nan")], "predicted, row 2: .*missing"),
        ("accuracy", ["no", "yes"], [0, 1], "not one of the classes"),
        ("accuracy", ["no", "yes"], ["no", "Yes"], 'row 2: the truth spells "Yes" as "yes"'),
        ("f1", [0, 1, 1], [0, 1, 2], 'row 3: "2" is not one of the classes'),
        ("roc_auc", [0, 1, 1], [0, 1, 0], "hard labels"),
        ("roc_auc", [0, 1, 1], [0.0, 1.0, 0.0], "hard labels"),
        ("log_loss", ["no", "yes"], ["no", "no"], "hard labels"),
        ("roc_auc", [0, 1], [0.3, np.nan], "row 2: .*NaN"),
        ("roc_auc", [1, 1], [0.3, 0.4], "one class only"),
        ("log_loss", [0, 1], [0.3, 1.2], "row 2: 1.2 is not a probability"),
        ("log_loss", [0, 1], [[0.5, 0.5], [0.3, 0.3]], "row 2: .*add up to 0.6"),
        ("log_loss", [0, 1, 2], [0.1, 0.2, 0.3], "3 classes"),
        ("mape", [1.0, 0.0], [1.0, 1.0], "truth, row 2: .*that is 0"),
        ("rmsle", [1, 2], [1, -1], "predicted, row 2: .*negative"),
        ("mae", [1, 2], ["1", "two"], 'row 2: "two" is not a number'),
        ("wer", ["a", "b"], ["a"], "predicted has 1 sentences, and truth has 2"),
        ("wer", "a b", "a c", "list of strings"),
        ("bleu", ["a", None], ["a", "b"], "truth, sentence 2"),
        ("perplexity", None, [[-1.0], [-1.0, 0.4]], "text 2, token 2"),
        ("map", {"q": {"d": 1}}, {"r": {"d": 1}}, 'lacks 1 of the query ids in truth: "q"'),
        ("map", {"q": {"d": 1}}, {"q": {"d": np.nan}}, 'query "q": the score of document "d"'),
        ("coco_ap", SCENE, [BOX, BOX | {"image_id": 2}], r"predicted\[1\]: image 2"),
        ("coco_ap", SCENE, [BOX | {"category_id": 0}], "category 0"),
        ("coco_ap", SCENE, [BOX | {"bbox": [0, 0, -1, 1]}], r"\[0\]\['bbox'\]\[2\]"),
        ("coco_ap", SCENE, [BOX], "no true box"),
        ("iou", IMAGE, IMAGE + 0.5, "threshold"),
        ("iou", np.eye(4), np.eye(4), "booleans"),
        ("psnr", IMAGE, IMAGE[:11], r"image 1: it has shape \(11, 12\)"),
        ("psnr", IMAGE, IMAGE.astype(np.uint8), "data range 255"),
        ("psnr", IMAGE + 200, IMAGE, "data_range="),
        ("ssim", IMAGE[:5], IMAGE[:5], "11 pixels"),
        ("fid", np.eye(3), np.eye(4), "same network"),
        ("inception_score", None, [[2.0, -1.0]], "not a probability"),
    ],
)
def test_bad_input_is_an_error_that_names_the_place(metric, truth, predicted, message):
    with pytest.raises(DataError, match=message):
        score(metric, truth, predicted)


@pytest.mark.parametrize(
    "metric",
    [
        "rmse",
        "mse",
        "mae",
        "mape",
        "max_error",
        "r2",
        "explained_variance",
        "pinball@0.3",
        "median_absolute_error",
    ],
)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("weight", [None, [1, 1, 0]])
def test_no_metric_of_numbers_lets_a_value_that_is_not_finite_through(metric, bad, weight):
    good, spoiled = [1.0, 2.0, 3.0], [1.0, 2.0, bad]
    for truth, predicted in ((good, spoiled), (spoiled, good), (spoiled, spoiled)):
        with pytest.raises(DataError, match="row 3"):
            score(metric, truth, predicted, weight=weight)


def test_the_positive_class_is_never_guessed():
    with pytest.raises(ConfigError, match=r"1: 2 rows, 2: 1 rows.*positive="):
        score("recall", [1, 1, 2], [1, 2, 2])
    with pytest.raises(ConfigError, match="not obvious for which class"):
        score("roc_auc", ["cat", "dog"], [0.2, 0.7])
    assert score("roc_auc", ["cat", "dog"], [[0.8, 0.2], [0.3, 0.7]]) == 1


def test_a_metric_that_resampling_cannot_judge_has_no_interval_and_says_so():
    with pytest.raises(ConfigError, match="cannot judge"):
        interval("max_error", [1, 2], [1, 3])
    board = compare([1, 2], {"a": [1, 3.1], "b": [1, 3]}, "max_error")
    assert (list(board.system), list(board.tied)) == (["b", "a"], [True, False])
    assert board.max_error_low.isna().all()


def test_generators_with_different_numbers_of_images_are_not_ranked():
    real, made = RNG.normal(size=(2, 30, 3))
    with pytest.raises(DataError, match="different numbers of images"):
        compare(real, {"a": made, "b": made[:10]}, "fid")
