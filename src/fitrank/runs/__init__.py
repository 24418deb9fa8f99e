"""A finished run, and its results folder."""

lazy from fitrank.runs.data_summary import DataSummary
lazy from fitrank.runs.folder import check_free, dated_folder, new_folder
lazy from fitrank.runs.leaderboard import (
    Row,
    leaderboard_frame,
    plain_params,
    row_label,
    trials_frame,
)
lazy from fitrank.runs.markdown import markdown_table
lazy from fitrank.runs.refits import Refit, Refits, SettingKey, members
lazy from fitrank.runs.run import Run, conclude
lazy from fitrank.runs.scenarios import Scenario, ScenarioScore, cautious_answers
lazy from fitrank.runs.scoring import Scoring, make_truth
lazy from fitrank.runs.storage import read_results, write_json, write_results
lazy from fitrank.runs.tracking import log_to_mlflow
lazy from fitrank.runs.verdict import Verdict
