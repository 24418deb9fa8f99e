"""The commented file that `fitrank init` writes."""

import textwrap
from dataclasses import asdict
from typing import Any

from fitrank.config.writing import to_yaml
from fitrank.decisions import CostSpec
from fitrank.errors import printable
from fitrank.metrics import Advice

_EXAMPLE_MODELS = frozendict(
    {
        "classification": ("logistic_regression", "C: [0.1, 1, 10]"),
        "regression": ("ridge", "alpha: [0.1, 1, 10]"),
    }
)


def write_starter(
    name: str,
    section: dict[str, Any],
    task: str,
    about_target: str,
    advice: Advice,
    costs: CostSpec | None,
) -> str:
    """A file that runs as it is, with the likeliest next steps as comments. `section` is `data`."""
    model, params = _EXAMPLE_MODELS[task]
    data = "".join(f"  {key}: {_inline(value)}\n" for key, value in section.items())
    return f"""\
# Check this file with `fitrank validate FILE`, and run it with `fitrank run FILE`.

project:
  name: {_inline(name)}
  random_state: 42

data:
{data}\
  # exclude: [notes]   # columns that are not known when the prediction is needed
  # group: customer    # rows that belong together stay on one side of every split
  # time: date         # train on the past, and test on the latest rows

{_comment(about_target)}
task: {task}

# With no models listed, FitRank chooses them and their preprocessing, and says what it chose.
# To choose your own (see `fitrank list models`), remove the # from these lines:
# preprocessing: auto
# models:
#   - random_forest
#   - name: {model}
#     params: {{{params}}}

evaluation:
{_comment(advice.reason, indent="  ")}
  # One metric decides. Choose it before you see results: `fitrank explain METRIC` helps.
  primary_metric: {_inline(advice.primary)}
  metrics: {_inline(advice.secondary)}
  test_size: 0.2
  cv: 5
  # time_budget: 60    # seconds for the whole run
{_decision(costs)}"""


def _inline(value: Any) -> str:
    return to_yaml(value, inline=True)


def _comment(text: str, indent: str = "") -> str:
    # Labels and column names may hold anything, and a line break would end the comment.
    start = f"{indent}# "
    return textwrap.fill(printable(text), 100, initial_indent=start, subsequent_indent=start)


def _decision(costs: CostSpec | None) -> str:
    if costs is None:
        return ""
    named = {key: cost for key, cost in asdict(costs).items() if cost is not None}
    if matrix := named.pop("matrix", None):
        rows = [f"      {_inline(true)}: {_inline(row)}" for true, row in matrix.items()]
        lines = ["    matrix:   # true class: {predicted class: cost}", *rows]
    else:
        lines = [f"    {key}: {_inline(cost)}" for key, cost in named.items()]
    head = "\ndecision:\n  # These choose the parameters, the decision rule and the winner.\n"
    return head + "\n".join(["  costs:", *lines, ""])
