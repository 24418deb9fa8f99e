import csv
import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fitrank import FitRankError, score
from fitrank.cli import invoke


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoked(command, *paths):
    """The exit code, the folder, and what was printed."""
    out = Path(f"out{len(list(Path().glob('out*')))}")
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        code = invoke(["score", *map(str, paths), *command.split(), "--out", str(out)])
    return code, out, printed.getvalue()


def refused(command, message, codes=(2,)):
    code, _, printed = invoked(command)
    assert code in codes and re.search(message, printed), printed


def run(command, *paths):
    """The leaderboard's rows, the verdict, and what was printed."""
    code, out, printed = invoked(command, *paths)
    assert code == 0, printed
    with (out / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return rows, json.loads((out / "verdict.json").read_text()), printed


def write(**files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("truth", "output", "expected"),
    [
        (
            "ranking/qrels_binary.txt",
            "ranking/run.txt",
            {"map": 0.178545, "mrr": 0.406433, "precision@10": 0.3},
        ),
        ("ranking/qrels_graded.txt", "ranking/run.txt", {"ndcg": 0.389387, "ndcg@10": 0.265633}),
        ("bleu/reference.txt", "bleu/hypothesis.txt", {"bleu": 0.232048, "chrf": 0.567604}),
        (
            "coco/ground_truth.json",
            "coco/detections.json",
            {"coco_ap": 0.503647, "coco_ap@0.5": 0.696973, "coco_ap@0.75": 0.571667},
        ),
    ],
)
def test_published_values(real_data, truth, output, expected):
    files = (real_data / "metrics" / name for name in (truth, output))
    (row,), _, _ = run(" ".join(f"--metric {name}" for name in expected), *files)
    for name, value in expected.items():
        assert float(row[name]) == pytest.approx(value, abs=1e-6)
        assert float(row[f"{name}_low"]) < value < float(row[f"{name}_high"])


def test_published_word_errors(real_data):
    files = [real_data / "metrics/wer" / name for name in ("reference.trn", "hypothesis.trn")]
    said, heard = (file.read_text().splitlines() for file in files)
    plain = [number for number, line in enumerate(said) if "{" not in line]
    write(a_trn="\n".join(said[n] for n in plain), b_trn="\n".join(heard[n] for n in plain[::-1]))
    details = run("a.trn b.trn --metric wer")[1]["details"]["b"]["wer"]
    assert (details["errors"], details["words"]) == (133, 1176)
    assert run("--metric wer", *files)[1]["details"]["hypothesis"]["wer"]["words"] > 1176


def test_tables_are_ranked_with_ties_intervals_and_a_verdict():
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.4
    labels = np.where(truth, "Yes", "No")
    write(truth_csv="key,age,y\n" + "".join(f"{i:03},1,{y}\n" for i, y in enumerate(labels)))
    for name, skill in {"weak": 0.3, "=good": 2, "twin": 2}.items():
        chance = 1 / (1 + np.exp(rng.normal(size=400) - skill * (truth - 0.5)))
        rows = (
            f"{i:03},{'Yes' if chance[i] > 0.5 else 'No'},{chance[i]}\n"
            for i in rng.permutation(400)
        )
        write(**{f"{name}_csv": "key,prediction,probability\n" + "".join(rows)})
    command = "truth.csv weak.csv =good.csv twin.csv --target y --id key -m neg_log_loss -m f1"
    rows, verdict, printed = run(command)
    ends = [f"{name}{end}" for name in ("log_loss", "f1") for end in ("", "_low", "_high")]
    assert list(rows[0]) == ["rank", "system", "tied", *ends, "gap", "gap_low", "gap_high"]
    assert [row["tied"] for row in rows] == ["true", "true", "false"]
    assert not any(row["system"].startswith("=") for row in rows)
    assert set(verdict["tied"]) == {"=good", "twin"}
    assert verdict["expected"]["value"] > verdict["test"]["value"] == float(rows[0]["log_loss"])
    assert 'The positive class is "Yes"' in printed


def test_probabilities_alone_give_labels_by_a_stated_rule():
    write(t_csv="y\n0\n0\n0\n1\n1\n", p_csv="probability\n0.1\n0.2\n0.3\n0.4\n0.45\n")
    (row,), _, printed = run("t.csv p.csv -m roc_auc -m accuracy")
    assert (float(row["roc_auc"]), float(row["accuracy"])) == (1, 0.6)
    assert "from 0.5 up" in printed


def test_weights_and_costs_come_from_the_truth_and_a_decision_file():
    write(t_csv="y,w\n1,3\n0,1\n", p_csv="prediction\n0\n1\n")
    write(c_yaml="decision:\n  costs: {false_negative: 5, false_positive: 1}\n")
    assert float(run("t.csv p.csv -m cost --weight w --costs c.yaml")[0][0]["cost"]) == 4


def test_only_trn_ignores_case_and_an_option_overrides_either():
    write(
        a_txt="The cat\n",
        b_txt="the cat\r\n",
        a_trn="{ A / The } { @ / big } cat (u)",
        b_trn="the cat (u)",
    )
    commands = "a.txt b.txt", "a.txt b.txt --ignore-case", "a.trn b.trn", "a.trn b.trn --keep-case"
    assert [float(run(f"{each} -m wer")[0][0]["wer"]) for each in commands] == [0.5, 0, 0, 0.5]


def test_a_further_reference_counts_and_only_a_line_feed_ends_a_line():
    write(
        a_txt="no\nno\n", b_txt="one two three four\nx\u2028y\n", c_txt="one two three four\nx y\n"
    )
    assert float(run("a.txt c.txt --reference b.txt -m bleu")[0][0]["bleu"]) == pytest.approx(1)


def test_all_judged_scores_an_unanswered_query_as_zero_and_says_so():
    write(q_txt="1 0 d 1\n2 0 d 1\n", r_txt="1 Q0 d 1 2.0 x\n3 Q0 d 1 2.0 x\n")
    (row,), _, printed = run("q.txt r.txt -m mrr --all-judged")
    assert float(row["mrr"]) == 0.5
    assert "1 judged queries have no results" in printed


def test_metrics_without_a_truth_take_only_outputs():
    write(a_jsonl='{"logprobs": [-1, -3]}\n[-2]\n', b_jsonl="[-1, -1]\n[-1, -1]\n")
    rows, _, printed = run("a.jsonl b.jsonl --no-truth -m perplexity")
    assert [float(row["perplexity"]) for row in rows] == pytest.approx(np.exp([1, 2]))
    assert "do not compare" in printed
    np.save("p.npy", np.eye(3))
    assert float(
        run("p.npy --no-truth -m inception_score")[0][0]["inception_score"]
    ) == pytest.approx(3)
    refused("a.jsonl b.jsonl -m perplexity", "--no-truth", (1,))


def save(folder, images, suffix="png"):
    Path(folder).mkdir(parents=True)
    for number, pixels in enumerate(images):
        Image.fromarray(pixels).save(f"{folder}/{number}.{suffix}")


def test_folders_of_images_are_matched_by_name():
    images = np.random.default_rng(0).integers(0, 200, (3, 16, 16, 3), np.uint8)
    save("truth", images)
    save("a/run", images + 5, "bmp")
    save("b/run", np.concatenate([images, np.full((3, 16, 16, 1), 255, np.uint8)], 3))
    rows, verdict, _ = run("truth a/run b/run -m psnr -m ssim")
    assert [(row["system"], row["tied"]) for row in rows] == [("b/run", "true"), ("a/run", "false")]
    assert float(rows[1]["psnr"]) == pytest.approx(20 * np.log10(255 / 5))
    assert verdict["test"] == {"value": "Infinity", "low": None, "high": None}
    Path("a/run/1.bmp").unlink()
    refused("truth a/run -m psnr", 'lacks 1 of the image ids in truth: "1"')


def test_masks_may_mark_their_object_with_1_or_255():
    save("truth", [np.uint8([[1, 1, 0]])] * 2)
    save("found", [np.uint8([[0, 255, 255]]), np.array([[True, True, False]])])
    assert float(run("truth found -m iou")[0][0]["iou"]) == pytest.approx((1 / 3 + 1) / 2)


@pytest.mark.parametrize(
    ("options", "truth", "output", "message"),
    [
        ("-m f1", "y\n0\n1\n", "prediction\n0\n", "b.txt has 1 rows, and a.txt has 2"),
        ("-m f1", "y\n0\n1\n", "guess\n0\n1\n", 'b.txt has no column "prediction"'),
        ("-m roc_auc", "y\n0\n1\n", "prediction\n0\n1\n", "b.txt holds hard labels"),
        ("-m roc_auc", "y\n0\n1\n", "probability\n0.1\n1.5\n", "b.txt, row 2: 1.5"),
        ("-m mae", "y\n0\n1\n", "prediction\n0.1\nNaN\n", "b.txt, row 2: the value is missing"),
        ("-m mae", "y\n0\n1\n2\n", "prediction\n0.1\n\n0.2\n", "b.txt"),
        (
            "-m f1 --id k",
            "k,y\n7,0\n8,1\n",
            "k,prediction\n07,0\n8,1\n",
            'lacks 1 of the row ids in a.txt: "7"',
        ),
        (
            "-m f1 --id k",
            "k,y\n7,0\n8,1\n",
            "k,prediction\n7,0\n7,1\n",
            'b.txt, row "7": this id appears twice',
        ),
        ("-m f1 --id k", "k,y\n7,0\n8,1\n", "prediction\n0\n1\n", 'b.txt has no column "k" (--id)'),
        ("-m f1", "k,y\n7,0\n8,1\n", "prediction\n0\n1\n", "--target"),
        ("-m wer", "a\nb\n", "a\n", "b.txt has 1 lines, and a.txt has 2"),
        ("-m map", "1 0 d 1\n", "1 Q0 d 1 nan x\n", 'b.txt, line 1: the score "nan"'),
        ("-m map", "1 0 d 1\n1 0 d 0\n", "", "a.txt, line 2"),
        ("-m perplexity --no-truth", "[-1]\n", "[-1]\n{", "b.txt, line 2"),
    ],
)
def test_a_bad_file_is_named_with_the_place_and_leaves_no_folder(options, truth, output, message):
    write(a_txt=truth, b_txt=output)
    refused(f"a.txt b.txt {options}", re.escape(message), (1, 2))
    assert {path.name for path in Path().iterdir()} == {"a.txt", "b.txt"}


def test_a_pickle_inside_an_npy_file_is_never_loaded():
    np.save("a.npy", np.array([[{}]], dtype=object))
    refused("a.npy a.npy -m fid", r"not a \.npy file of numbers")


def test_files_beyond_the_stated_limits_are_refused():
    with Path("a.txt").open("wb") as file:
        file.truncate(2**30 + 1)
    Image.new("1", (8001, 8000)).save("a.png")
    write(b_txt="a" * 200_001)
    for command in ("a.txt a.txt -m wer", "a.png a.png -m psnr", "b.txt b.txt -m cer"):
        refused(command, r"limit|over 200,000")


def sound_files(suffix):
    """A truth and an output that score without complaint."""
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 2, 2], "score": 0.5}
    scene = {"images": [{"id": 1}, {"id": 2}], "categories": [{"id": 1}], "annotations": [box]}
    pixels = np.arange(144, dtype=np.uint8).reshape(12, 12)
    texts = {
        "csv": ("y\nno\nyes\nno\n", "prediction,probability\nno,0.25\nyes,0.5\nyes,0.75\n"),
        "tsv": (
            "y\n1\n2\n3\n",
            "prediction\tprobability_1\tprobability_2\tprobability_3\n" + "1\t.5\t.25\t.25\n" * 3,
        ),
        "txt": ("1 0 d 1\n2 0 e 2\n", "1 Q0 d 1 2.5 x\n2 Q0 d 1 1e3 x\n"),
        "trn": ("a { b / @ } c (u)\nd (v)\n", "a c (u)\nd e (v)\n"),
        "jsonl": ("", '{"id": 1, "logprobs": [-0.5, -2]}\n[-1e-3]\n'),
        "json": (json.dumps(scene), json.dumps([box])),
    }
    paths = [Path(f"{name}.{suffix}") for name in ("truth", "output")]
    for side, path in enumerate(paths):
        if suffix in texts:
            path.write_text(texts[suffix][side])
        elif suffix == "npy":
            np.save(path, np.array([[0.5, 0.5], [0.25, 0.75], [1, 0]]))
        else:
            Image.fromarray(pixels + side).save(path)
    return paths


PIECES = [
    b"",
    b"\n",
    b"-",
    b"{",
    b"}",
    b"[",
    b'"',
    b"null",
    b"NaN",
    b"9" * 30,
    b"1e308",
    b",",
    b" ",
]
DAMAGE = st.tuples(
    st.integers(0, 999), st.integers(0, 4), st.sampled_from(PIECES) | st.binary(max_size=3)
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("suffix", "metrics"),
    [
        ("csv", "f1 roc_auc log_loss"),
        ("tsv", "f1_macro roc_auc_ovr r2"),
        ("txt", "ndcg bleu chrf"),
        ("trn", "wer cer"),
        ("jsonl", "perplexity"),
        ("json", "coco_ap iou"),
        ("npy", "fid inception_score"),
        ("png", "ssim iou"),
        ("bmp", "psnr"),
    ],
)
@given(side=st.integers(0, 1), damage=st.lists(DAMAGE, min_size=1, max_size=3))
def test_a_damaged_file_gives_a_score_or_a_message(suffix, metrics, side, damage):
    paths = sound_files(suffix)
    content = bytearray(paths[side].read_bytes())
    for start, length, piece in damage:
        start %= len(content) + 1
        content[start : start + length] = piece
    paths[side].write_bytes(content)
    for metric in metrics.split():
        try:
            assert not np.isnan(score(metric, *paths))
        except FitRankError as error:
            assert "truth" in str(error) or "output" in str(error)
