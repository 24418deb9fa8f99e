"""Checking new rows against what a saved model was trained on."""

lazy from fitrank.monitoring.api import monitor
lazy from fitrank.monitoring.results import (
    Change,
    ColumnCheck,
    Monitoring,
    ScoreCheck,
    ThresholdCheck,
)
