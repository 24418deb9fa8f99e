"""A leaderboard in words."""

import math
from collections.abc import Iterator

from fitrank.ranking import Interval
from fitrank.report import figure, span
from fitrank.systems.leaderboard import Entry, Leaderboard

_MOST_TIED = 5


def cells(board: Leaderboard) -> list[list[str]]:
    """The table for a terminal, its header first."""
    gap = [f"gap in {board.metrics[0].name}"] if len(board.entries) > 1 else []
    rows = [["rank", "system", "tied", *(metric.name for metric in board.metrics), *gap]]
    for rank, entry in enumerate(board.entries, 1):
        scores = [*map(_shown, entry.scores.values()), *(_gap(entry, rank) for _ in gap)]
        rows.append([str(rank), entry.system, "yes" if entry.tied else "no", *scores])
    return rows


def sentences(board: Leaderboard) -> Iterator[str]:
    """What makes the ranking doubtful comes before it."""
    yield from (f"[{each['code']}] {each['message']}" for each in board.findings)
    baseline = board.baseline
    beside = f" {baseline.rule} scores {figure(baseline.value)}." if baseline else ""
    yield _conclusion(board) + beside
    yield from (_tie(board, entry) for entry in board.entries[1 : _MOST_TIED + 1] if entry.tied)
    for entry in board.entries:
        for name, details in entry.details.items():
            figures = (f"{k.replace('_', ' ')} {round(v, 6):,}" for k, v in details.items())
            yield f"{entry.system}, {name}: {', '.join(figures)}"


def _shown(score: Interval) -> str:
    """A narrow interval gets the digits that it takes to see it."""
    return span(score, min(abs(score.value), 100 * (score.high - score.low)))


def _gap(entry: Entry, rank: int) -> str:
    return "" if rank == 1 else span(entry.gap, max(map(abs, vars(entry.gap).values())))


def _conclusion(board: Leaderboard) -> str:
    metric, (best, *others) = board.metrics[0], board.entries
    text = f"{metric.name} {_shown(best.scores[metric.name])}; {metric.better} is better"
    if not others:
        return f"{best.system} scores {text}."
    if tied := [entry.system for entry in others if entry.tied]:
        lead = f"The data cannot tell it from {', '.join(tied)}."
        lead += f" Expect {_shown(board.expected)} on new data."
    elif math.isnan(best.scores[metric.name].low):
        lead = "Whether its lead is more than noise cannot be judged."
    elif board.findings:
        lead = "On rows that were trained on, a lead says little about new ones."
    else:
        lead = "Its lead is more than noise."
    return f"{best.system} ranks first, with {text}. {lead}"


def _tie(board: Leaderboard, entry: Entry) -> str:
    pair = f"{board.entries[0].system} and {entry.system}"
    if entry.rows_needed is None:
        return f"Nothing here says how much data would tell {pair} apart."
    units = {"query": "queries", "box": "boxes"}.get(board.unit, f"{board.unit}s")
    return (
        f"If the gap between {pair} is as it seems, about {entry.rows_needed:,} {units} like "
        f"these {board.size:,} would tell them apart."
    )
