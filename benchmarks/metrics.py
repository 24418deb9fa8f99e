"""`fitrank.score` and `fitrank.interval`, input checks included, beside each field's own tool.

python -m benchmarks.metrics [tables] [rapidstats] [libraries] [--full] [--cpu]

rapidstats runs under FITRANK_PEERS_PYTHON, by default .venv-peers/bin/python.
"""

import contextlib
import copy
import io
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import PEERS, measure
from fitrank import interval, score

SIZES = (1_000, 1_000_000)


def best(call, clock, budget=0.4):
    """The least time in as many runs as the budget allows, and the result."""
    times = []
    while sum(times) < budget and len(times) < 200:
        start = clock()
        result = call()
        times.append(clock() - start)
    return min(times), result


def row(task, size, peer, theirs, ours, target, clock=time.perf_counter, budget=0.4):
    """`theirs` is a call, or what `best` found for it in another process."""
    ours = best(ours, clock, budget)
    theirs = best(theirs, clock, budget) if callable(theirs) else theirs
    # Intervals are random, and are built in different ways.
    np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-7, atol=0.01 * ("interval" in task))
    ratio = theirs[0] / ours[0]
    print(
        f"| {task} | {size:,} | {peer} | {theirs[0] * 1e3:,.3f} | {ours[0] * 1e3:,.3f} "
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
    python = os.environ.get("FITRANK_PEERS_PYTHON", ".venv-peers/bin/python")
    if not Path(python).exists():
        sys.exit(f"{python} is missing. Set FITRANK_PEERS_PYTHON to a Python that has rapidstats.")
    clock = "process_time" if "--cpu" in sys.argv else "perf_counter"
    for n in SIZES:
        # A thousand resamples of a million rows take the peer minutes, so they are on request.
        draws = 1000 if n < 10**6 or "--full" in sys.argv else 100
        y, p, flagged = binary(n)
        for resamples in (0, draws):
            for name, output in (("roc_auc", p), ("f1", flagged)):
                with tempfile.NamedTemporaryFile(suffix=".npz") as file:
                    np.savez(file.name, y, output)
                    script = PEERS / "rapidstats_times.py"
                    theirs = measure(
                        python, script, file.name, name, resamples, clock, memory=False
                    )
                task = f"{name}, interval of {draws:,} resamples" if resamples else name
                ours = partial(interval, n_resamples=draws) if resamples else score
                target = 5 if n >= 10**6 else 2
                row(task, n, "rapidstats", theirs.json, partial(ours, name, y, output), target)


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
