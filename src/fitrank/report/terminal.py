"""A run as plain text, within 100 columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from fitrank.ranking import Dropped
from fitrank.report.sentences import details, headline
from fitrank.report.text import WIDTH, figure, wrapped
from fitrank.runs import Row, Run, plain_params, row_label

_LONGEST_LABEL = 42
_GAP = "  "


def summary(run: Run) -> str:
    """The leaderboard, the verdict, and then the findings."""
    findings = (wrapped(f"[{f.code}] {f.message}", "  ") for f in run.verdict.findings)
    blocks = [
        "\n".join(_leaderboard(board(run))),
        "\n".join(wrapped(line, "  ") for line in (*troubles(run.leaderboard), *cautions(run))),
        *map(wrapped, (headline(run), *details(run))),
        "\n".join(findings),
    ]
    return "\n\n".join(filter(None, blocks))


@dataclass(frozen=True)
class Board:
    """The leaderboard as text. `sides` aligns each column, as "<" or ">"."""

    caption: str
    sides: tuple[str, ...]
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def board(run: Run, most: int | None = None) -> Board:
    rows, metric, scoring = run.leaderboard[:most], run.verdict.metric, run.scoring
    best = rows[0][f"cv_{metric}"]
    early = {each.label: _first_folds(each, best) for each in run.verdict.dropped}

    def figures(name: str) -> list[str]:
        return ["" if row[name] is None else figure(row[name], best) for row in rows]

    sides, header, columns = zip(
        (">", "rank", [str(row["rank"] or "") for row in rows]),
        ("<", "candidate", [row_label(row) for row in rows]),
        ("<", "", [_state(row) for row in rows]),
        (">", "cv", figures(f"cv_{metric}")),
        (">", "std", figures("cv_std")),
        (">", "test", figures(f"test_{metric}")),
        (">", "fit s", [f"{row['fit_s']:.2f}" if row["fit_s"] else "" for row in rows]),
        ("<", "best setting", [early.get(row_label(row)) or _setting(run, row) for row in rows]),
        strict=True,
    )
    folds, better = len(scoring.splits.folds), scoring.metric.better
    caption = f"Ranked by {metric} over {folds} folds; {better} is better."
    return Board(caption, sides, header, list(zip(*columns, strict=True)))


def _leaderboard(table: Board) -> Iterator[str]:
    *columns, settings = zip(table.header, *table.rows, strict=True)
    padded = [
        _padded(side, [_clipped(cell, _LONGEST_LABEL) for cell in cells])
        for side, cells in zip(table.sides, columns, strict=False)
    ]
    yield wrapped(table.caption)
    for cells in zip(*padded, settings, strict=True):
        yield _clipped(_GAP.join(cells).rstrip(), WIDTH)


def _state(row: Row) -> str:
    return "tied" if row["tied"] and row["rank"] > 1 else row["status"].removeprefix("ok")


def _setting(run: Run, row: Row) -> str:
    """What the search chose comes before what every setting had, since the line may be cut."""
    tried = [each.settings for each in run.candidates if each.label == row_label(row)]
    params = [plain_params(setting.params) for setting in chain(*tried)]
    pairs = list((row["best_params"] or {}).items())
    pairs.sort(key=lambda pair: all(each.get(pair[0]) == pair[1] for each in params))
    # A float stays one: max_features=1.0 is every column, and max_features=1 is a single one.
    return " ".join(
        f"{k}={float(f'{v:.3g}')}" if isinstance(v, float) else f"{k}={v}" for k, v in pairs
    )


def _first_folds(dropped: Dropped, like: float) -> str:
    """In place of a setting, since under "cv" it would be read against scores over every fold."""
    if dropped.score is None or dropped.winner_score is None:
        return ""
    folds = "1 fold" if dropped.folds == 1 else f"{dropped.folds} folds"
    own, winner = figure(dropped.score, like), figure(dropped.winner_score, like)
    return f"({folds}: {own}, winner {winner})"


def _padded(side: str, cells: Sequence[str]) -> list[str]:
    width = max(map(len, cells))
    return [f"{cell:{side}{width}}" for cell in cells]


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def troubles(rows: Iterable[Row]) -> Iterator[str]:
    """Each error once, with all the candidates that it befell."""
    failed = (row for row in rows if row["status"] in ("failed", "timeout"))
    for error, names in by_message((row["error"], row_label(row)) for row in failed).items():
        yield f"{', '.join(names)} failed: {error}"


def cautions(run: Run) -> Iterator[str]:
    """Where a ranked candidate was not fitted as one would assume, such as without weights."""
    ranked = {row_label(row) for row in run.leaderboard if row["rank"]}
    notes = ((note, c.label) for c in run.candidates if c.label in ranked for note in c.notes)
    for note, names in by_message(notes).items():
        yield f"{', '.join(names)}: {note}"


def by_message(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each message once, with the labels of the candidates that it is about."""
    labels: dict[str, list[str]] = {}
    for message, label in pairs:
        labels.setdefault(message, []).append(label)
    return labels
