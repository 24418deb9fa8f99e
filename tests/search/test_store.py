import errno
import tempfile

import numpy as np
import pytest

from fitrank import ConfigError, FitRankError
from fitrank.metrics import Output
from fitrank.search import Store


def outputs(count, n_rows=101):
    random = np.random.default_rng(0)
    for _ in range(count):
        scores = random.random((3, n_rows)).T
        yield Output(scores.argmax(axis=1).astype(np.int16), scores, -scores)


@pytest.fixture(autouse=True)
def little_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(Store, "MEMORY", 12_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_predictions_past_the_memory_budget_go_to_a_file_that_leaves_no_trace(tmp_path):
    room = Store(20, 101, 3)
    kept = [room.keep(output) for output in outputs(20)]
    del room
    for given, placed in zip(outputs(20), kept, strict=True):
        np.testing.assert_equal(placed.arrays(), given.arrays())
    arrays = [array for each in kept for array in each.arrays().values()]
    assert sum(each.nbytes for each in arrays if not isinstance(each.base, np.memmap)) <= 12_000
    assert not list(tmp_path.iterdir())


def test_more_predictions_than_were_planned_are_still_kept():
    room = Store(4, 101, 3)
    for output in outputs(12):
        np.testing.assert_equal(room.keep(output).arrays(), output.arrays())


def test_a_search_whose_predictions_cannot_fit_is_refused_before_it_starts():
    with pytest.raises(ConfigError, match="fewer settings"):
        Store(20_000, 1_000_000, 100)


def test_a_full_disk_names_the_folder(monkeypatch, tmp_path):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    room = Store(20, 101, 3)
    with pytest.raises(FitRankError, match=f"{tmp_path}: No space left"):
        for output in outputs(20):
            room.keep(output)
