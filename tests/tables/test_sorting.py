import numpy as np
import pyarrow as pa
import pytest

from fitrank.tables import ReadOptions, read_table
from fitrank.tables.sorting import sort_order


@pytest.mark.parametrize("prefix", ["", "customer-é"])
@pytest.mark.parametrize("size", [0, 50, 12_000])
def test_text_sorts_as_python_sorts_it(prefix, size):
    rng = np.random.default_rng(0)
    letters = ["a", "b", "\0", "é", "è", "東"]
    words = [prefix + "".join(letters[i] for i in row) for row in rng.integers(0, 6, (size, 9))]
    words = [word[: len(prefix) + rng.integers(10)] for word in words]
    values = pa.array(["left out", *words], pa.large_string())[1:]
    assert [words[i] for i in sort_order(values)] == sorted(words)


def test_many_identifiers_keep_their_rows():
    ids = [f"id-{i}" for i in np.random.default_rng(0).integers(0, 10**9, 15_000)]
    column = read_table({"id": [*ids, f" {ids[0]} ", ""]}, ReadOptions()).frame["id"]
    assert column[:-1].tolist() == [*ids, ids[0]]
    assert column.isna().iloc[-1]
    assert column.cat.categories.tolist() == sorted(set(ids))
