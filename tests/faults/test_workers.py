"""Real workers that crash, hang and are killed, and commands that are interrupted."""

import json
import os
import signal
import sys

import pandas as pd
import psutil
import pytest
from faults.processes import PATIENCE_S, alive, fits, python, until

from fitrank import Benchmark

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They use Linux's signals")


def config(*troubles, n_jobs=1, **evaluation):
    return {
        "data": {"dataset": "iris"},
        "project": {"allowed_modules": ["troublemaker"], "n_jobs": n_jobs},
        "models": [{"class": "troublemaker.Troublemaker", "params": {"trouble": list(troubles)}}],
        "evaluation": {"cv": 2, **evaluation},
        "output": {"report": False},
    }


def command(folder, settings):
    (folder / "run.yaml").write_text(json.dumps(settings))
    return python("-m", "fitrank", "run", "run.yaml", "--out", "out", cwd=folder)


def test_a_fit_that_crashes_hangs_or_runs_out_of_memory_costs_only_its_own_setting(log, capfd):
    results = Benchmark(**config("crash", "hang", "greed", "chatter", fit_timeout=2)).run()

    trials = results.trials()
    status = {json.loads(row.params)["trouble"]: row.status for row in trials.itertuples()}
    assert status == {"crash": "failed", "hang": "timeout", "greed": "failed", "chatter": "ok"}
    assert results.leaderboard().loc[0, "test_f1_weighted"] > 0.8
    assert [trouble for trouble, *_ in fits(log)].count("hang") == 1
    assert {threads for *_, threads in fits(log)} == {"1"}
    assert not any(psutil.pid_exists(int(pid)) for _, pid, _ in fits(log))
    out, err = capfd.readouterr()
    assert not out and set(err.split()) == {"chatter"}


def test_workers_are_forked_from_a_process_that_has_no_threads():
    Benchmark(dataset="iris", models=["lightgbm"], evaluation={"cv": 2, "fit_timeout": 60}).run()
    (server,) = (
        each for each in psutil.Process().children() if "fork_server" in str(each.cmdline())
    )
    assert server.num_threads() == 1 and not server.children()


def test_a_worker_that_is_killed_twice_is_said_to_have_run_out_of_memory(log):
    settings = config("killed")
    board = Benchmark(**settings | {"models": [*settings["models"], "naive_bayes"]}).run()
    rows = board.leaderboard().set_index("model")
    assert rows.loc["naive_bayes", "status"] == "ok"
    assert "memory" in rows.loc["Troublemaker", "error"]
    assert len(fits(log)) == 2


def test_nothing_outlives_a_killed_command_even_with_a_fit_stuck_in_compiled_code(log, tmp_path):
    with command(tmp_path, config("spawn_and_hang")) as run:
        until(log.with_suffix(".spawned").exists)
        family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        until(lambda: not any(map(alive, family)))
        # The fork server, the worker, and what the fit started.
        assert len(family) == 3
        assert "Warning" not in run.stderr.read()
    assert not (tmp_path / "out").exists()


def test_after_ctrl_c_the_same_command_fits_only_what_is_left(log, tmp_path):
    settings = config("none", "wait")
    with command(tmp_path, settings) as run:
        until(lambda: any(trouble == "wait" for trouble, *_ in fits(log)))
        family = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
        out, err = run.communicate(timeout=PATIENCE_S)
    assert run.returncode == 130
    assert not out and "Traceback" not in err and "carries on" in err
    assert not any(map(alive, family)) and not (tmp_path / "out").exists()
    finished = [trouble for trouble, *_ in fits(log)].count("none")
    assert finished > 0

    log.unlink()
    log.with_suffix(".go").touch()
    with command(tmp_path, settings) as run:
        run.communicate(timeout=PATIENCE_S)
    assert run.returncode == 0
    # Two settings on two folds, and the final fit.
    assert len(fits(log)) == 5 - finished
    assert pd.read_csv(tmp_path / "out" / "trials.csv").status.eq("ok").all()


def test_ctrl_c_stops_the_run_even_if_the_fit_swallows_it(monkeypatch):
    from sklearn.naive_bayes import GaussianNB

    fit = GaussianNB.fit

    def interrupted(self, X, y):
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return fit(self, X, y)

    monkeypatch.setattr(GaussianNB, "fit", interrupted)
    # A process that was started in the background inherits an ignored Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Benchmark(dataset="iris", models=["naive_bayes"], project={"n_jobs": 1}).run()
    finally:
        signal.signal(signal.SIGINT, previous)


SCRIPT = """
import os
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
import fitrank

ANSWER = 1

class Own(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.pid_ = np.unique(y), os.getpid()
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[ANSWER])

print("start")
rows = {"x": np.arange(40.0), "y": ["a", "b"] * 20}
results = fitrank.Benchmark(rows, "y", models=[Own()], project={"n_jobs": 2},
                            evaluation={"cv": 2}, output={"report": False}).run()
model = fitrank.load_model(results.export("out"), trust=[Own])
print(type(results.best_model().pipeline[-1]) is Own, model.pipeline[-1].pid_ != os.getpid())
print(model.predict(rows)[0])
ANSWER = 0
print(model.predict(rows)[0])
"""


def test_a_script_with_its_own_class_and_no_main_guard_runs_once_and_quietly(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with python("-W", "error::ResourceWarning", "script.py", cwd=tmp_path) as run:
        out, err = run.communicate(timeout=PATIENCE_S)
    assert (run.returncode, err) == (0, "")
    assert out.split() == ["start", "True", "True", "b", "a"]
