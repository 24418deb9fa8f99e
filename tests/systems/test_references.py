"""Each field's metrics against the tool that the field trusts."""

import itertools
import math
import warnings

import jiwer
import numpy as np
import pytest
import pytrec_eval
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import linalg, stats
from skimage import metrics as skimage
from skimage.util import PendingSkimage2Change
from sklearn import metrics as sk

from fitrank.metrics import get_metric
from fitrank.systems import compare, interval, score

SEEDS = st.integers(0, 10**6)
WORDS = st.sampled_from(["a", "A", "cat", "sat,", "été", "on", " ", "1.5", "猫"])
TEXT = st.lists(WORDS, max_size=9).map(" ".join)


@given(SEEDS)
def test_search_metrics_equal_trec_eval(seed):
    rng = np.random.default_rng(seed)

    def queries(low, high, kind):
        return {
            query: {
                f"d{d}": kind(rng.integers(low, high))
                for d in rng.permutation(14)[: rng.integers(1, 12)]
            }
            for query in "abcd"
        }

    judgements, run = queries(-1, 4, int), queries(0, 5, float)
    for grades in judgements.values():
        grades["judged"] = 0
    names = {"mrr": "recip_rank", "map": "map", "map@5": "map_cut_5", "ndcg": "ndcg"}
    names |= {"ndcg@5": "ndcg_cut_5", "precision@10": "P_10", "recall@5": "recall_5"}
    results = pytrec_eval.RelevanceEvaluator(judgements, set(names.values())).evaluate(run)
    expected = {
        ours: np.mean([r[theirs] for r in results.values()]) for ours, theirs in names.items()
    }
    assert {name: score(name, judgements, run) for name in names} == pytest.approx(expected)


@pytest.mark.parametrize("scores", [(1 + 1e-9, 1.0), (1e-60, 0.0), (1e300, 1e200), (1 + 1e-6, 1.0)])
def test_scores_that_are_equal_in_single_precision_tie_as_in_trec_eval(scores):
    judgements, run = {"q": {"a": 1, "b": 0}}, {"q": dict(zip("ab", scores, strict=True))}
    expected = pytrec_eval.RelevanceEvaluator(judgements, {"map"}).evaluate(run)["q"]["map"]
    assert score("map", judgements, run) == expected == (1 if scores[0] == 1 + 1e-6 else 0.5)


@given(SEEDS)
def test_dcg_equals_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    grades, scores = rng.integers(0, 4, (3, 9)), rng.random((3, 9))
    nested = ({q: dict(enumerate(row)) for q, row in enumerate(side)} for side in (grades, scores))
    assert score("dcg@4", *nested) == pytest.approx(sk.dcg_score(grades, scores, k=4))


@given(st.lists(st.tuples(TEXT, TEXT), max_size=5))
def test_error_rates_and_their_edits_equal_jiwers(pairs):
    said, heard = map(list, zip(("one two", "one"), *pairs, strict=True))
    assert score("cer", said, heard) == pytest.approx(jiwer.cer(said, heard))
    board, expected = compare(said, {"x": heard}, "wer"), jiwer.process_words(said, heard)
    assert board.wer[0] == pytest.approx(expected.wer)
    for kind in ("substitutions", "deletions", "insertions"):
        assert board.attrs["details"]["x"]["wer"][kind] == getattr(expected, kind)


PHRASE = st.lists(st.sampled_from(["ab", "b", "ca"]), max_size=3).map(" ".join)


@given(
    st.lists(st.lists(PHRASE, min_size=1, max_size=3).map(tuple), max_size=4),
    st.tuples(PHRASE, PHRASE).map(lambda parts: " ".join(parts).strip()).filter(bool),
)
def test_alternatives_give_the_fewest_errors_of_any_reading(slots, heard):
    slots = (*slots, ("b",))
    readings = [" ".join(filter(None, each)) for each in itertools.product(*slots)]
    for name, process in (("wer", jiwer.process_words), ("cer", jiwer.process_characters)):
        results = [process(reading, heard) for reading in readings]
        fewest = min(r.substitutions + r.deletions + r.insertions for r in results)
        assert get_metric(name).prepare([slots], [heard]).details()["errors"] == fewest


@given(st.lists(st.tuples(TEXT, TEXT, TEXT), min_size=1, max_size=6))
def test_bleu_and_chrf_equal_sacrebleus_with_one_reference_or_several(rows):
    texts, first, second = map(list, zip(*rows, strict=True))
    for name, theirs in (("bleu", sacrebleu.corpus_bleu), ("chrf", sacrebleu.corpus_chrf)):
        assert score(name, first, texts) == pytest.approx(theirs(texts, [first]).score / 100)
        both = list(zip(first, second, strict=True))
        assert score(name, both, texts) == pytest.approx(theirs(texts, [first, second]).score / 100)


def test_perplexity_pools_the_tokens_of_all_texts():
    texts = [[math.log(0.5)], [math.log(1 / 16)] * 2]
    assert score("perplexity", None, texts) == pytest.approx((2 * 16 * 16) ** (1 / 3))


@settings(max_examples=10)
@given(SEEDS)
def test_coco_ap_equals_pycocotools_with_crowds_and_tied_scores(seed):
    rng = np.random.default_rng(seed)

    def box():
        place = {"image_id": int(rng.integers(5)), "category_id": int(rng.integers(3))}
        return place | {"bbox": rng.uniform(10, 14, 4).tolist()}

    objects = [box() | {"id": i + 1, "area": 1, "iscrowd": int(i % 7 == 6)} for i in range(20)]
    found = [box() | {"score": int(rng.integers(6)) / 5} for _ in range(40)]
    ids = [{"id": int(i)} for i in rng.permutation(6)]
    truth = {"images": ids, "categories": ids, "annotations": objects}
    ours = [score(name, truth, found) for name in ("coco_ap", "coco_ap@0.5", "coco_ap@0.75")]
    coco = COCO()
    coco.dataset = truth
    coco.createIndex()
    job = COCOeval(coco, coco.loadRes(found), "bbox")
    job.evaluate()
    job.accumulate()
    job.summarize()
    assert ours == pytest.approx(job.stats[:3])


@given(SEEDS)
def test_iou_of_boxes_and_masks_equals_pycocotools(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.uniform(1, 9, (2, 6, 4))
    expected = coco_mask.iou(first, second, [0] * 6).diagonal().mean()
    assert score("iou", first, second) == pytest.approx(expected)
    first, second = rng.random((2, 6, 7, 8)) < 0.4
    runs = [
        coco_mask.encode(np.asfortranarray(m.transpose(1, 2, 0), np.uint8)) for m in (first, second)
    ]
    expected = coco_mask.iou(*runs, [0] * 6).diagonal().mean()
    assert score("iou", first, second * 255) == pytest.approx(expected)
    first, second = rng.integers(0, 4, (2, 9, 9))
    expected = sk.jaccard_score(first.ravel(), second.ravel(), labels=[1, 2, 3], average="macro")
    assert score("iou", first, second) == pytest.approx(expected)


def test_coco_boxes_pair_once_within_a_category_and_a_miss_scores_zero():
    def box(category, width):
        return {"image_id": 1, "category_id": category, "bbox": [0, 0, width, 1], "score": 1}

    ids = [{"id": 1}, {"id": 2}]
    truth = {"images": ids, "categories": ids, "annotations": [box(1, 10), box(1, 5)]}
    assert score("iou", truth, [box(1, 8), box(2, 5)]) == pytest.approx(0.8 / 2)
    assert score("iou", truth, []) == score("coco_ap", truth, []) == 0


@settings(max_examples=10)
@given(SEEDS, st.sampled_from([(2, 16, 13), (2, 12, 12, 3)]), st.sampled_from([255, 65535, 1]))
def test_psnr_and_ssim_equal_scikit_images(seed, shape, span):
    dtype = {255: np.uint8, 65535: np.uint16, 1: float}[span]
    first, second = (np.random.default_rng(seed).random((2, *shape)) * span).astype(dtype)
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    wang |= {"data_range": span, "channel_axis": 2 if len(shape) == 4 else None}
    pairs = list(zip(first, second, strict=True))
    with warnings.catch_warnings(action="ignore", category=PendingSkimage2Change):
        psnr = np.mean([skimage.peak_signal_noise_ratio(*pair) for pair in pairs])
        ssim = np.mean([skimage.structural_similarity(*pair, **wang) for pair in pairs])
    assert [score(name, first, second) for name in ("psnr", "ssim")] == pytest.approx([psnr, ssim])


def frechet(real, generated):
    first, second = np.cov(real.T), np.cov(generated.T)
    gap = real.mean(0) - generated.mean(0)
    return gap @ gap + np.trace(first + second - 2 * linalg.sqrtm(first @ second).real)


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@given(SEEDS, st.integers(2, 30), st.integers(2, 30))
def test_fid_and_inception_score_equal_their_formulas_in_scipy(seed, n_real, n_generated):
    rng = np.random.default_rng(seed)
    real, generated = rng.normal(size=(n_real, 6)), rng.normal(1, 2, (n_generated, 6))
    assert score("fid", real, generated) == pytest.approx(frechet(real, generated), rel=1e-6)
    shares = rng.dirichlet(np.full(5, 0.3), n_generated)
    expected = np.exp(stats.entropy(shares, shares.mean(0), axis=1).mean())
    assert score("inception_score", None, shares) == pytest.approx(expected)


@pytest.mark.parametrize("width", [4, 150])
def test_a_first_order_resample_of_fid_follows_the_exact_one(width):
    rng, fid = np.random.default_rng(0), get_metric("fid")
    real, generated = rng.normal(size=(100, width)), rng.normal(0.3, 2, (100, width))
    counts = rng.choice([1, 3], (30, 200))
    exact = [fid.score(real.repeat(c[:100], 0), generated.repeat(c[100:], 0)) for c in counts]
    found = fid.prepare(real, generated).resampled(counts)
    assert np.corrcoef(found, exact)[0, 1] > 0.9
    assert found.std() == pytest.approx(np.std(exact), rel=0.15)


def test_intervals_of_a_pooled_error_rate_hold_the_truth():
    rng, held = np.random.default_rng(0), 0
    for _ in range(150):
        lengths = rng.integers(3, 15, 50)
        # Errors cluster in sentences, so an interval that counted words would be too narrow.
        wrong = rng.binomial(lengths, rng.beta(1, 4, 50))
        heard = ["b " * k + "a " * (n - k) for n, k in zip(lengths, wrong, strict=True)]
        low, high = interval("wer", ["a " * n for n in lengths], heard, n_resamples=200)
        held += low <= 0.2 <= high
    assert 0.9 <= held / 150 < 1
