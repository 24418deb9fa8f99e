"""The real tables on which accuracy is measured, each as a training file and a test file."""

import csv
import os
import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

AUC, LOG_LOSS, RMSE = "roc_auc", "log_loss", "root_mean_squared_error"
# name: (target, metric, identifiers and leaks, which no tool gets)
TABLES = {
    "adult": ("Salary", AUC, []),
    "ames_housing": ("SalePrice", RMSE, ["Order", "PID"]),
    "bank_marketing": ("y", AUC, []),
    "bike_sharing_hour": ("cnt", RMSE, ["instant", "casual", "registered"]),
    "california_housing": ("median_house_value", RMSE, []),
    "car_prices": ("Price", RMSE, []),
    "car_seats": ("Sales", RMSE, []),
    "colleges": ("Private", AUC, []),
    "doctor_visits": ("visits", RMSE, []),
    "films": ("rating", RMSE, []),
    "german_credit": ("default", AUC, []),
    "glass": ("type", LOG_LOSS, []),
    "lodging": ("Takings", RMSE, []),
    "meat_spectra": ("protein", RMSE, []),
    "mortgages": ("deny", AUC, []),
    "parkinsons_updrs": ("total_UPDRS", RMSE, ["subject#", "motor_UPDRS"]),
    "penguins": ("body_mass_g", RMSE, []),
    "process_yield": ("yield", RMSE, []),
    "pupils": ("math", RMSE, ["childid"]),
    "remote_work": ("Remote", AUC, []),
    "saratoga": ("price", RMSE, []),
    "sms": ("label", AUC, []),
    "spam_counts": ("yesno", AUC, []),
    "speech": ("class", AUC, []),
    "taxi_tips": ("tip", AUC, []),
    "telco_churn": ("Churn", AUC, ["customerID"]),
    "votes": ("vote", LOG_LOSS, []),
    "wages": ("wage", RMSE, []),
    "wine_quality_white": ("quality", RMSE, []),
}
# Every third name in alphabetical order. These had no part in choosing the portfolio.
SET_ASIDE = tuple(sorted(TABLES)[2::3])
_SEMICOLONS = {"sep": ";"}
_READING = {
    "ames_housing": {"sep": "\t"},
    "bank_marketing": _SEMICOLONS,
    "sms": {"sep": "\t", "quoting": csv.QUOTE_NONE},
    "wine_quality_white": _SEMICOLONS,
}


def prepare(name, folder):
    """The same two files for every tool, with the target as y. Copies of rows are removed."""
    target, metric, unused = TABLES[name]
    data = Path(os.environ.get("FITRANK_TEST_DATA", "../shared/data"))
    if not (found := list(data.glob(f"*/{name}.?sv"))):
        sys.exit(f"{data} has no {name}. Set FITRANK_TEST_DATA to the folder that holds tables/.")
    table = pd.read_csv(found[0], skipinitialspace=True, **_READING.get(name, {}))
    table = table.drop(columns=unused).drop_duplicates().dropna(subset=target)
    y = table.pop(target)
    table = table.copy().assign(y=y if metric == RMSE else y.astype("category").cat.codes)
    stratify = None if metric == RMSE else table.y
    parts = train_test_split(table, test_size=0.3, random_state=0, stratify=stratify)
    paths = [Path(folder) / f"{name}_{part}.csv" for part in ("train", "test")]
    for part, path in zip(parts, paths, strict=True):
        part.to_csv(path, index=False)
    return metric, *paths


def error(metric, y, predicted):
    """RMSE of numbers; 1 - AUC or log loss of probabilities, which have a column for each class."""
    if metric == RMSE:
        return root_mean_squared_error(y, predicted)
    return 1 - roc_auc_score(y, predicted[:, -1]) if metric == AUC else log_loss(y, predicted)
