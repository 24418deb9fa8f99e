import re
import subprocess
import sys
from pathlib import Path

import pytest

from fitrank.cli import invoke
from fitrank.metrics import all_metrics
from fitrank.systems import score

DOCS = Path(__file__).parents[2] / "docs"


def test_list_and_explain_cover_every_metric(capsys):
    invoke(["list", "metrics"])
    listed = capsys.readouterr().out.split()
    for metric in all_metrics():
        assert metric.pattern in listed
        for name in (metric.name, metric.pattern):
            invoke(["explain", name])
            assert metric.trap in " ".join(capsys.readouterr().out.split())


def test_a_task_filters_the_list(capsys):
    invoke(["list", "metrics", "--task", "regression"])
    listed = set(capsys.readouterr().out.split())
    assert {"max_error", "cost"} <= listed
    assert not {"f1", "wer"} & listed


def test_explaining_and_scoring_arrays_import_nothing_heavy():
    script = (
        "import sys, fitrank; fitrank.score('roc_auc', [0, 1], [0.2, 0.7])\n"
        "assert 'pydantic' not in sys.modules\n"  # Typer needs it
        "from fitrank.cli import invoke; invoke(['explain', 'f1'])\n"
        "assert not {'sklearn', 'scipy', 'pandas', 'PIL'} & set(sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


SICK, PRICES = [1] * 10 + [0] * 90, [200, 250, 300, 350, 400]
GUIDE = {
    "Finds 6, with 3 false alarms": (SICK, [1] * 6 + [0] * 91 + [1] * 3),
    "Finds 9, with 15 false alarms": (SICK, [1] * 9 + [0] * 76 + [1] * 15),
    "Finds 1, with no false alarm": (SICK, [1] + [0] * 99),
    "Always healthy": (SICK, [0] * 100),
    "Always sick": (SICK, [1] * 100),
    "Bold: 0.99, 0.01, 0.99, 0.01": ([1, 0, 1, 1], [0.99, 0.01, 0.99, 0.01]),
    "Careful: 0.8, 0.2, 0.8, 0.4": ([1, 0, 1, 1], [0.8, 0.2, 0.8, 0.4]),
    "Timid: 0.3, 0.1, 0.3, 0.2": ([1, 0, 1, 1], [0.3, 0.1, 0.3, 0.2]),
    "Always 10 off": (PRICES, [210, 240, 310, 340, 410]),
    "Once 50 off": (PRICES, [200, 250, 300, 350, 450]),
    "Always the mean": (PRICES, [300] * 5),
    "100 too high on the smallest": ([100, 1000, 100000], [200, 1000, 100000]),
    "100 too high on the largest": ([100, 1000, 100000], [100, 1000, 100100]),
}


def test_the_figures_in_the_guide_are_what_the_metrics_give():
    guide, checked = (DOCS / "metrics.md").read_text("utf-8"), []
    for table in re.findall(r"^\| Model .*?\n\n", guide, re.MULTILINE | re.DOTALL):
        head, _, *rows = (
            [c.strip(" `") for c in x.split("|")[1:-1]] for x in table.strip().split("\n")
        )
        for model, *figures in rows:
            expected = [score(name, *GUIDE[model]) for name in head[1:]]
            assert [*map(float, figures)] == pytest.approx(expected, abs=5.1e-4)
            checked.append(model)
    assert checked == list(GUIDE)
