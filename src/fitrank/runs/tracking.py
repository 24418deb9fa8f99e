"""Logging a results folder to MLflow."""

import time
from os import PathLike, fspath
from pathlib import Path

from fitrank.errors import FitRankError, import_extra
from fitrank.runs.leaderboard import Row, row_label
from fitrank.runs.run import Run
from fitrank.runs.storage import read_results


def log_to_mlflow(
    folder: str | PathLike[str], experiment: str | None = None, tracking_uri: str | None = None
) -> str:
    """One MLflow run with the verdict and the files, and a child for each ranked candidate.

    The experiment is the project's name unless given. Returns the parent run's id.
    """
    mlflow = import_extra("mlflow", "mlflow", "Logging to MLflow")
    run = read_results(folder)
    try:
        client = mlflow.MlflowClient(tracking_uri)
        name = experiment or run.scoring.config.project.name
        known = client.get_experiment_by_name(name)
        where = known.experiment_id if known else client.create_experiment(name)

        def log(name: str, params: Row, metrics: Row, tags: Row) -> str:
            run_id = client.create_run(where, run_name=name, tags=tags).info.run_id
            now = int(1000 * time.time())
            client.log_batch(
                run_id,
                # MLflow takes no @ in a name.
                [
                    mlflow.entities.Metric(key.replace("@", "_at_"), value, now, 0)
                    for key, value in metrics.items()
                    if value is not None
                ],
                [mlflow.entities.Param(key, str(value)) for key, value in params.items()],
            )
            return str(run_id)

        parent = log(Path(folder).resolve().name, *_of_the_verdict(run))
        client.log_artifacts(parent, fspath(folder))
        for row in filter(lambda row: row["rank"], run.leaderboard):
            figures = {key: value for key, value in row.items() if type(value) in (int, float)}
            tags = {"mlflow.parentRunId": parent, "tied": str(row["tied"]).lower()}
            client.set_terminated(log(row_label(row), row["best_params"], figures, tags))
        client.set_terminated(parent)
    except mlflow.MlflowException as error:
        raise FitRankError(f"MLflow refused the run: {error.message}") from error
    return parent


def _of_the_verdict(run: Run) -> tuple[Row, Row, Row]:
    verdict, facts = run.verdict, run.data
    params = {
        "metric": verdict.metric,
        "winner": verdict.winner,
        "recommended": verdict.recommended,
    }
    metrics: Row = {"threshold": verdict.threshold}
    for name, interval in (("expected", verdict.expected), ("test", verdict.test)):
        if interval:
            metrics |= {
                name: interval.value,
                f"{name}_low": interval.low,
                f"{name}_high": interval.high,
            }
    findings = ", ".join(finding.code for finding in verdict.findings)
    return (
        params,
        metrics,
        {"data": facts.source, "data_hash": facts.fingerprint, "findings": findings},
    )
