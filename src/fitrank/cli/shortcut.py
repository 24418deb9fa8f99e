"""Commands that take a table and options in place of a configuration."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from fitrank.errors import FitRankError

_OPTIONS = {
    "data.target": "--target",
    "data.positive": "--positive",
    "data.exclude": "--exclude",
    "data.group": "--group",
    "data.time": "--time",
    "evaluation.primary_metric": "--metric",
    "evaluation.time_budget": "--time-budget",
}
# A name in quotes is the user's, and so is one that goes on, such as the file data.time.csv.
_KEY = re.compile(r'(?<![\w"/.])((?:data|evaluation|decision)\.[a-z_]+)(?:\[\d+\])?(?![\w"]|\.\w)')
_OTHER_KEYS = "A key that has no option goes in a configuration, which `fitrank init` starts."


def table_key(name: str) -> str:
    """The key of `data` that this name is a value for. A file comes before an embedded table."""
    from fitrank.config import DatasetName

    return "dataset" if name in get_args(DatasetName) and not Path(name).is_file() else "path"


@contextmanager
def in_terms_of_options() -> Iterator[None]:
    """Errors name the options that were or can be typed, in place of the keys behind them."""
    from fitrank.config import Data, Decision, Evaluation

    sections = {
        "data": Data.model_fields,
        "evaluation": Evaluation.model_fields,
        "decision": Decision.model_fields,
    }
    keys = {f"{name}.{key}" for name, section in sections.items() for key in section}
    try:
        yield
    except FitRankError as error:
        message = _KEY.sub(lambda found: _OPTIONS.get(found[1], found[0]), str(error))
        if keys.intersection(_KEY.findall(message)):
            message += f"\n{_OTHER_KEYS}"
        raise type(error)(message) from None
