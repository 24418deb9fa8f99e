"""A finished run, and its results folder."""

lazy from fitrank.runs.folder import check_free, dated_folder, new_folder
lazy from fitrank.runs.leaderboard import (
    Row,
    leaderboard_frame,
    leaderboard_rows,
    plain_params,
    row_label,
    trials_frame,
)
lazy from fitrank.runs.markdown import markdown_table
lazy from fitrank.runs.record import DataSummary, Record, Refit
lazy from fitrank.runs.run import Run
lazy from fitrank.runs.scoring import Scoring, make_truth
lazy from fitrank.runs.storage import read_results, write_json, write_results
lazy from fitrank.runs.tracking import log_to_mlflow
lazy from fitrank.runs.verdict import Verdict, make_verdict
