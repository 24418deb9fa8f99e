"""A kill or a full disk while the results are being written."""

import os
import signal
import sys
from itertools import count

import pytest

from fitrank import Benchmark, ConfigError, DataError, FitRankError, load_results
from fitrank.runs import dated_folder, new_folder

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="They fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


@pytest.fixture(scope="module")
def results():
    sections = {"project": {"n_jobs": 1}, "evaluation": {"cv": 2}, "output": {"report": False}}
    return Benchmark(dataset="iris", models=["naive_bayes"], **sections).run()


def in_a_process(action):
    """The exit code: 0 if it returned, 1 after a FitRankError, or minus the signal."""
    if not (pid := os.fork()):
        code = 9
        try:
            action()
            code = 0
        except FitRankError:
            code = 1
        finally:
            os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


@pytest.mark.parametrize("place", ["new", "working"])
def test_a_kill_before_any_write_leaves_nothing_that_opens_as_results(results, tmp_path, place):
    results.export(tmp_path / "warm")

    def export(out, last):
        steps = count()

        def die(event, arguments):
            writes = event == "os.rename" or (event == "open" and arguments[2] & os.O_CREAT)
            if writes and next(steps) == last:
                os.kill(os.getpid(), signal.SIGKILL)

        if place == "working":
            out.mkdir()
            os.chdir(out)
        sys.addaudithook(die)
        results.export(out)

    for last in count(0, 1 if place == "new" else 3):
        out = tmp_path / (f"out{last}" if place == "working" else "out")
        if (code := in_a_process(lambda: export(out, last))) == 0:  # noqa: B023
            break
        assert code == -signal.SIGKILL
        assert place == "working" or not out.exists()
        with pytest.raises(DataError):
            load_results(out)
    assert last > 8
    assert load_results(out).verdict() == results.verdict()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("room", [0, 300, 3000])
def test_a_full_disk_is_an_error_that_leaves_nothing(results, tmp_path, room):
    import resource

    def export():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        results.export(tmp_path / "out")

    assert in_a_process(export) == 1
    assert not list(tmp_path.iterdir())


def test_results_that_appear_meanwhile_are_not_replaced(tmp_path):
    with pytest.raises(ConfigError, match="not empty"), new_folder(tmp_path / "out") as slow:
        (slow / "verdict.json").write_text("slow")
        with new_folder(tmp_path / "out") as quick:
            (quick / "verdict.json").write_text("quick")
    assert (tmp_path / "out" / "verdict.json").read_text() == "quick"


def test_runs_in_the_same_second_get_folders_of_their_own(tmp_path):
    assert len({dated_folder(tmp_path, "run") for _ in range(3)}) == 3
