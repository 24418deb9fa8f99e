"""The batch period by period, to show when a change began."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from fitrank.data import row_count
from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Unscorable
from fitrank.monitoring.batch import Batch
from fitrank.monitoring.checks import Period, by_effect
from fitrank.monitoring.estimate import estimates
from fitrank.monitoring.predictions import signal_name
from fitrank.monitoring.scores import check_score
from fitrank.tables import from_frame, quoted, read_table

_MOST_PERIODS, _LEAST_ROWS = 24, 50
_LENGTHS = ("h", "D", "W", "M", "Q", "Y")


def trend(batch: Batch, risk: float) -> list[Period]:
    """`risk` is the chance that any column is wrongly named in any period."""
    everyone, labelled, time = batch.everyone(), batch.labelled(), str(batch.time)
    if everyone is None:
        return []
    frame, expected = batch.all_rows.rows()[0], batch.expected
    samples = [frame, *([batch.with_labels.rows()[0]] if labelled else [])]
    try:
        periods = list(_periods(_typed(pd.concat([each[time] for each in samples])), len(frame)))
    except DataError as error:
        batch.notes.append(f"There is no trend by {quoted(time)}. {error}")
        return []
    if len(frame) < batch.all_rows.passed:
        batch.notes.append(f"The trend is that of a random {row_count(len(frame))}.")
    values, found = from_frame(frame), []
    for name, positions in periods:
        rows, scored = np.split(positions, [positions.searchsorted(len(frame))])
        if not len(rows):
            continue
        part, score = everyone.take(rows), None
        if labelled and len(scored):
            with suppress(Unscorable, ConfigError):
                own = labelled.take(scored - len(frame))
                score = check_score(expected.scores[0], expected.rows, own)
        tallies = {k: tally for k, tally in batch.new_tallies().items() if k != time}
        for key, tally in tallies.items():
            tally.add(values[key][rows])
        checks = [tally.check(risk / len(periods) / len(tallies)) for tally in tallies.values()]
        estimated = estimates(expected, part)[0]
        signals = [each.signal for each in expected.signals[:1]]
        period = Period(
            name=name,
            rows=len(rows),
            labelled_rows=len(scored),
            predictions={
                signal_name(signal, batch.model.classes): float(signal.of(part.output).mean())
                for signal in signals
            },
            estimates=estimated,
            score=score,
            drifted=[check.name for check in by_effect(checks) if check.drifted],
        )
        found.append(period)
    return found if len(found) > 1 else []


def _typed(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "O":
        cells = read_table(cells.astype(object).to_frame("time")).frame["time"]
    if cells.dtype.kind not in "iufM" or not cells.count():
        raise DataError("It holds neither dates nor numbers.")
    return cells.reset_index(drop=True)


def _periods(times: pd.Series, size: int) -> Iterator[tuple[str, np.ndarray]]:
    """The name and the rows of each period, in order. They are as short as the rows can bear."""
    most = min(_MOST_PERIODS, max(2, size // _LEAST_ROWS))
    keys = times
    if times.dtype.kind == "M":
        spans = (times.dt.to_period(length) for length in _LENGTHS)
        keys = next((each for each in spans if each.nunique() <= most), times.dt.year)
    if keys.nunique() > most:
        parts = keys.groupby(pd.cut(keys, most), observed=True)
        for rows in sorted(parts.indices.values(), key=lambda rows: keys.iloc[rows[0]]):
            yield f"{keys.iloc[rows].min():.12g} to {keys.iloc[rows].max():.12g}", rows
        return
    codes, names = keys.factorize(sort=True)
    for code, name in enumerate(names):
        label = str(name) if isinstance(name, pd.Period) else f"{name:.12g}"
        yield label.replace("/", " to "), np.flatnonzero(codes == code)
