"""Another tool on a table: python automl.py TOOL METRIC TRAIN TEST OUTPUT

The target is the column y. The predictions for TEST are saved to OUTPUT, and the last line printed
is the time of day at which the model was ready. It runs on older Pythons, as these tools need.
"""

import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

AUC, LOG_LOSS, RMSE = "roc_auc", "log_loss", "root_mean_squared_error"
FLAML_BUDGET_S = 30


def autogluon(metric, train, folder, **options):
    kind = {AUC: "binary", LOG_LOSS: "multiclass", RMSE: "regression"}[metric]
    predictor = import_module("autogluon.tabular").TabularPredictor(
        "y", kind, metric, path=str(folder / "autogluon"), verbosity=0
    )
    return predictor.fit(train, **options)


def flaml(metric, train, folder):
    task, metric = ("regression", "rmse") if metric == RMSE else ("classification", metric)
    model = import_module("flaml").AutoML(
        task=task, metric=metric, time_budget=FLAML_BUDGET_S, seed=42, verbose=0
    )
    model.fit(train.drop(columns="y"), train.y)
    return model


def pycaret(metric, train, folder):
    regression = metric == RMSE
    tool = import_module("pycaret.regression" if regression else "pycaret.classification")
    tool.setup(train, target="y", session_id=42, verbose=False, html=False, system_log=False)
    best = tool.compare_models(sort="RMSE" if regression else "AUC", verbose=False)
    return tool.finalize_model(best)


TOOLS = {
    "autogluon_medium": partial(autogluon, presets="medium_quality"),
    "autogluon_best": partial(
        autogluon, presets="best_quality", time_limit=90, num_stack_levels=0, dynamic_stacking=False
    ),
    "flaml": flaml,
    "pycaret": pycaret,
}

if __name__ == "__main__":
    tool, metric, train, test, output = sys.argv[1:]
    model = TOOLS[tool](metric, pd.read_csv(train), Path(output).parent)
    ready, X = time.time(), pd.read_csv(test).drop(columns="y")
    np.save(output, np.asarray(model.predict(X) if metric == RMSE else model.predict_proba(X)))
    print(ready)
