"""`fitrank.score` and `fitrank.interval`, input checks included, beside each field's own tool.

python -m benchmarks.metrics [tables] [rapidstats] [libraries] [--full] [--cpu]
"""

import contextlib
import copy
import io
import sys
import time
from functools import partial

import numpy as np

from fitrank.systems import interval, score

SIZES = (1_000, 1_000_000)


def seconds(call, clock):
    start = clock()
    result = call()
    return clock() - start, result


def row(task, size, peer, theirs, ours, target, clock=time.perf_counter, budget=0.4):
    """The best time of each. The faster one is run for as long as the slower, or the budget."""
    best, results = [], []
    for call in (ours, theirs):
        times = []
        while sum(times) < budget and len(times) < 200:
            elapsed, result = seconds(call, clock)
            times.append(elapsed)
        best.append(min(times))
        results.append(result)
    # Intervals are random, and are built in different ways.
    np.testing.assert_allclose(*results, rtol=1e-7, atol=0.01 * ("interval" in task))
    ratio = best[1] / best[0]
    print(
        f"| {task} | {size:,} | {peer} | {best[1] * 1e3:,.3f} | {best[0] * 1e3:,.3f} "
        f"| {ratio:.2f}x | {target:.2g}x | {'yes' if ratio >= target else 'no'} |",
        flush=True,
    )


def binary(n):
    rng = np.random.default_rng(0)
    truth = (rng.random(n) < 0.3).astype(np.int64)
    probability = 1 / (1 + np.exp(1.5 - 1.5 * truth - rng.normal(size=n)))
    return truth, probability, (probability >= 0.5).astype(np.int64)


def tables(row):
    from sklearn import metrics as sk

    for n in SIZES:
        rng = np.random.default_rng(1)
        y, p, flagged = binary(n)
        words, floats = np.where(y, "yes", "no"), y.astype(float)
        classes = rng.integers(0, 5, n)
        odds = rng.random((n, 5)) + 0.4 * np.eye(5)[classes]
        shares = odds / odds.sum(1, keepdims=True)
        amount = rng.lognormal(3, 1, n)
        guess = amount * rng.lognormal(0, 0.3, n)
        cases = [
            ("accuracy", sk.accuracy_score, y, flagged),
            ("f1", sk.f1_score, y, flagged),
            ("f1", partial(sk.f1_score, pos_label="yes"), words, np.where(flagged, "yes", "no")),
            ("accuracy", sk.accuracy_score, words, np.where(flagged, "yes", "no")),
            ("accuracy", sk.accuracy_score, floats, flagged.astype(float)),
            ("matthews_corrcoef", sk.matthews_corrcoef, y, flagged),
            ("f1_macro", partial(sk.f1_score, average="macro"), classes, odds.argmax(1)),
            ("roc_auc", sk.roc_auc_score, y, p),
            ("average_precision", sk.average_precision_score, y, p),
            ("roc_auc_ovr", partial(sk.roc_auc_score, multi_class="ovr"), classes, shares),
            ("log_loss", sk.log_loss, y, p),
            ("log_loss", sk.log_loss, classes, shares),
            ("brier_score", sk.brier_score_loss, y, p),
            *(
                (name, getattr(sk, name), amount, guess)
                for name in (
                    "root_mean_squared_error",
                    "mean_absolute_error",
                    "median_absolute_error",
                    "max_error",
                    "mean_absolute_percentage_error",
                    "root_mean_squared_log_error",
                )
            ),
            ("r2", sk.r2_score, amount, guess),
        ]
        for name, theirs, truth, output in cases:
            task = name + ", 5 classes" * (truth is classes) + ", text labels" * (truth is words)
            task += ", float labels" * (truth is floats)
            calls = partial(theirs, truth, output), partial(score, name, truth, output)
            row(task, n, "scikit-learn", *calls, 2 if truth is amount else 10, budget=0.2)


def rapidstats(row):
    import rapidstats as rs

    for n in SIZES:
        # A thousand resamples of a million rows take the peer minutes, so they are on request.
        draws = 1000 if n < 10**6 or "--full" in sys.argv else 100
        bootstrap, ours = rs.Bootstrap(draws, seed=0), partial(interval, n_resamples=draws)
        y, p, flagged = binary(n)
        for call, name, output, theirs in (
            (score, "roc_auc", p, rs.metrics.roc_auc),
            (score, "f1", flagged, lambda *a: rs.metrics.confusion_matrix(*a).fbeta),
            (ours, "roc_auc", p, lambda *a, peer=bootstrap: peer.roc_auc(*a)[::2]),
            (ours, "f1", flagged, lambda *a, peer=bootstrap: peer.confusion_matrix(*a).fbeta[::2]),
        ):
            task = name if call is score else f"{name}, interval of {draws:,} resamples"
            row(
                task, n, "rapidstats", partial(theirs, y, output), partial(call, name, y, output), 2
            )


def sentences(n):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("etaoinshrdlu"), rng.integers(2, 9))) for _ in range(3000)]
    said = rng.integers(0, len(words), (n, 22))
    heard = np.where(rng.random(said.shape) < 0.2, rng.integers(0, len(words), said.shape), said)
    return ([" ".join(words[i] for i in each) + "." for each in side] for side in (said, heard))


def scenes(n):
    rng = np.random.default_rng(0)
    truth, found = [], []
    for number in range(7 * n):
        box = rng.uniform(10, 200, 4)
        where = {"image_id": number // 7, "category_id": int(rng.integers(20))}
        truth.append({**where, "id": number + 1, "bbox": box.tolist(), "area": 1, "iscrowd": 0})
        found.append(
            {**where, "bbox": (box + rng.uniform(-9, 9, 4)).tolist(), "score": rng.random()}
        )
    images, categories = ([{"id": i} for i in range(size)] for size in (n, 20))
    return {"images": images, "categories": categories, "annotations": truth}, found


def pycocotools_ap(truth, found):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = truth
        coco.createIndex()
        job = COCOeval(coco, coco.loadRes([*map(copy.copy, found)]), "bbox")
        job.evaluate()
        job.accumulate()
        job.summarize()
    return job.stats[0]


def libraries(row):
    import jiwer
    import sacrebleu
    from skimage import metrics as sk

    said, heard = sentences(1000)
    rng = np.random.default_rng(0)
    originals = rng.integers(0, 200, (20, 256, 256, 3), np.uint8)
    noisy = originals + rng.integers(0, 50, originals.shape, np.uint8)
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    ssim = partial(sk.structural_similarity, channel_axis=2, **wang)

    def mean(formula):
        return lambda *images: np.mean([*map(formula, *images, strict=True)])

    for name, peer, theirs, truth, output in (
        ("wer", "jiwer", jiwer.wer, said, heard),
        ("cer", "jiwer", jiwer.cer, said, heard),
        ("bleu", "sacrebleu", lambda a, b: sacrebleu.corpus_bleu(b, [a]).score / 100, said, heard),
        ("chrf", "sacrebleu", lambda a, b: sacrebleu.corpus_chrf(b, [a]).score / 100, said, heard),
        ("psnr", "scikit-image", mean(sk.peak_signal_noise_ratio), originals, noisy),
        ("ssim", "scikit-image", mean(ssim), originals, noisy),
        ("coco_ap", "pycocotools", pycocotools_ap, *scenes(200)),
    ):
        calls = partial(theirs, truth, output), partial(score, name, truth, output)
        row(name, len(output), peer, *calls, 1 / 1.1, budget=0.8)


def main(arguments):
    """`--cpu` compares processor time, for a machine that is busy."""
    timed = partial(row, clock=time.process_time) if "--cpu" in arguments else row
    parts = [part for part in (tables, rapidstats, libraries) if part.__name__ in arguments]
    print("| Metric | Units | Peer | Peer, ms | FitRank, ms | Speed | Target | Met |")
    print("|---|--:|---|--:|--:|--:|--:|---|")
    for part in parts or (tables, rapidstats, libraries):
        part(timed)


if __name__ == "__main__":
    main(sys.argv[1:])
