"""Plain functions in real workers."""

import importlib.util
import os
import sys
import threading
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from fitrank.workers import LocalPool, Lost, Setup, Unsendable


@pytest.fixture(params=["forked", "spawned"])
def pool(request, monkeypatch):
    if request.param == "spawned":
        monkeypatch.delattr(os, "fork")
    with closing(LocalPool(Setup(partial(int, 20), ("numpy.random",)), 2)) as opened:
        yield opened


def test_a_call_gets_the_state_and_a_worker_is_used_again(pool):
    first, second = (pool.submit(lambda state: (state + 1, os.getpid())).result() for _ in range(2))
    assert first == second and first[0] == 21 and first[1] != os.getpid()


def test_a_timeout_or_a_crash_costs_only_its_own_call(pool):
    with pytest.raises(TimeoutError):
        pool.submit(lambda state: time.sleep(600), timeout=0.05).result()
    with pytest.raises(Lost, match="exited with code 7"):
        pool.submit(lambda state: os._exit(7)).result()
    assert pool.submit(str).result() == "20"


def test_a_result_that_cannot_be_pickled_is_an_error_or_the_fallback(pool):
    with pytest.raises(Unsendable, match="lock"):
        pool.submit(lambda state: threading.Lock()).result()
    assert pool.submit(lambda state: threading.Lock(), None, lambda *_: "plain").result() == "plain"


def draw(state):
    return np.random.rand(), os.getenv("SET_LATER")  # noqa: NPY002


def test_workers_draw_different_random_numbers_and_see_todays_environment(pool, monkeypatch):
    pool.submit(str).result()
    monkeypatch.setenv("SET_LATER", "yes")
    seen = []
    for _ in range(2):
        with closing(LocalPool(pool.setup, 1)) as other:
            seen.append(other.submit(draw).result())
    assert seen[0][0] != seen[1][0] and seen[0][1] == "yes"


def test_a_module_travels_by_value_when_another_package_has_its_name(pool, tmp_path, monkeypatch):
    (installed := tmp_path / "site" / "twin").mkdir(parents=True)
    (installed / "__init__.py").touch()
    (installed / "answers.py").write_text("def answer(state):\n    return 'theirs'\n")
    (file := tmp_path / "answers.py").write_text("def answer(state):\n    return 'ours'\n")
    monkeypatch.syspath_prepend(installed.parent)
    spec = importlib.util.spec_from_file_location("twin.answers", file)
    monkeypatch.setitem(sys.modules, spec.name, module := importlib.util.module_from_spec(spec))
    monkeypatch.setitem(sys.modules, "twin", importlib.import_module("twin"))
    spec.loader.exec_module(module)
    assert pool.submit(module.answer).result() == "ours"
