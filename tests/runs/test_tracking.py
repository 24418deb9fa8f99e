import generated
import pytest

from fitrank.runs import log_to_mlflow


def test_a_run_is_logged_to_a_real_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow = pytest.importorskip("mlflow")
    results = generated.run(
        generated.classes(), ["knn", "naive_bayes"], evaluation={"metrics": ["fbeta@2"]}
    )
    uri = f"sqlite:///{tmp_path / 'store.db'}"
    run_id = log_to_mlflow(results.export(tmp_path / "run"), "trial", uri)

    client = mlflow.MlflowClient(uri)
    parent = client.get_run(run_id)
    assert parent.info.status == "FINISHED"
    assert parent.data.params["winner"] == results.verdict().winner
    assert parent.data.metrics["expected_low"] == results.verdict().expected.low
    assert "best_model.skops" in [each.path for each in client.list_artifacts(run_id)]
    children = client.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId='{run_id}'"
    )
    logged = {child.info.run_name: child.data.metrics["cv_fbeta_at_2"] for child in children}
    assert logged == generated.ranked(results)["cv_fbeta@2"].to_dict()
