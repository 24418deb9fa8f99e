"""The error on tables with free text, beside TF-IDF on character n-grams and a tuned linear model.

Error is 1 - AUC, log loss or RMSE on rows that neither sees: 30% of a real table, and 5,000
generated rows beside 1,000 to learn from.
"""

import argparse
import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import header, row
from fitrank import Benchmark

AUC, LOG_LOSS, RMSE = "roc_auc", "neg_log_loss", "neg_root_mean_squared_error"


def notes(seed, metric, n_rows=6_000):
    """Short texts with misspellings, in which some words move the target, beside two numbers."""
    rng, n_words, n_scores = np.random.default_rng(seed), 600, 4 if metric == LOG_LOSS else 1
    letters = np.array(list("abcdefghijklmnoprstuvw"))
    words = np.array(["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(n_words)])
    effects = rng.normal(0, 1.5, (n_words, n_scores)) * (rng.random((n_words, 1)) < 0.3)
    shares = 1 / np.arange(5, n_words + 5)
    chosen = [
        rng.choice(n_words, rng.integers(3, 12), p=shares / shares.sum()) for _ in range(n_rows)
    ]
    spelled = [[w[:-1] if rng.random() < 0.1 else w for w in words[each]] for each in chosen]
    rows = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["a", "b"])
    scores = np.array([effects[each].sum(axis=0) for each in chosen])
    scores += rows[["a"]].to_numpy() * rng.normal(1, 0.5, n_scores) + rng.logistic(
        size=scores.shape
    )
    y = {AUC: (scores[:, 0] > np.median(scores)) * 1, LOG_LOSS: scores.argmax(axis=1)}
    return rows.assign(note=list(map(" ".join, spelled)), y=y.get(metric, scores[:, 0]))


def tables(first_seed=0):
    for seed, metric in enumerate((AUC, LOG_LOSS, RMSE), first_seed):
        yield f"generated notes, {metric.removeprefix('neg_')}", metric, notes(seed, metric)
    if folder := os.environ.get("FITRANK_TEST_DATA"):
        sms = pd.read_csv(Path(folder) / "more" / "sms.tsv", sep="\t", quoting=csv.QUOTE_NONE)
        yield "sms.tsv", AUC, sms.assign(y=(sms.pop("label") == "spam") * 1).drop_duplicates()
        films = pd.read_csv(Path(folder) / "more" / "films.csv")
        yield "films.csv", RMSE, films.rename(columns={"rating": "y"})


def rival(metric, train):
    """Its penalty is tuned on five folds."""
    X = train.drop(columns="y")
    numbers = list(X.select_dtypes("number"))
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    inputs = make_column_transformer(
        *((grams, name) for name in X if name not in numbers),
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
    )
    model, grid = Ridge(), {"alpha": [0.3, 1, 3, 10, 30]}
    if metric != RMSE:
        model, grid = LogisticRegression(max_iter=1000), {"alpha": [3, 1, 0.3, 0.1, 0.03, 0.01]}
    return make_pipeline(inputs, GridSearchCV(model, grid, scoring=metric)).fit(X, train.y)


def error(metric, model, test):
    X = test.drop(columns="y")
    if metric == RMSE:
        return root_mean_squared_error(test.y, model.predict(X))
    chances = model.predict_proba(X)
    return 1 - roc_auc_score(test.y, chances[:, 1]) if metric == AUC else log_loss(test.y, chances)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    project = {"n_jobs": parser.parse_args().jobs}
    header("Table", "Saved model", "Error", "TF-IDF", "Ratio (target: at most 1)")
    for name, metric, rows in tables():
        unseen = 5_000 if name.startswith("generated") else 0.3
        train, test = train_test_split(rows, test_size=unseen, random_state=0)
        evaluation = {"primary_metric": metric, "split": "random"}
        results = Benchmark(train, "y", evaluation=evaluation, project=project).run()
        ours, theirs = (
            error(metric, m, test) for m in (results.best_model(), rival(metric, train))
        )
        row(name, results.verdict().winner, f"{ours:.4g}", f"{theirs:.4g}", f"{ours / theirs:.3f}")


if __name__ == "__main__":
    main()
