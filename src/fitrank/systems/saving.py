"""The folder that `fitrank score` leaves."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fitrank.runs import markdown_table
from fitrank.systems.leaderboard import Leaderboard
from fitrank.tables import write_table


def _plain(value: Any) -> Any:
    """JSON has no NaN and no infinity: a missing end is null, and an infinite score is text."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value


def verdict(board: Leaderboard) -> dict[str, Any]:
    winner, metric = board.entries[0], board.metrics[0].name
    return {
        "metric": metric,
        "winner": winner.system,
        "recommended": winner.system,
        "tied": [entry.system for entry in board.entries if entry.tied],
        "expected": asdict(board.expected),
        "test": asdict(winner.scores[metric]),
        "threshold": None,
        "findings": board.findings,
        "baseline": board.baseline and asdict(board.baseline),
        "rows_needed": board.rows_needed,
        "details": {entry.system: entry.details for entry in board.entries},
        "notes": board.notes,
    }


def save(board: Leaderboard, folder: Path) -> None:
    frame = board.frame()
    write_table(frame, folder / "leaderboard.csv")
    (folder / "leaderboard.md").write_text(markdown_table(frame), "utf-8", errors="replace")
    for name, content in (("leaderboard", board.rows()), ("verdict", verdict(board))):
        text = json.dumps(_plain(content), indent=2)
        (folder / f"{name}.json").write_text(text + "\n", encoding="utf-8")
