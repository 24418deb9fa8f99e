"""Checking new rows against what a saved model was trained on."""

lazy from fitrank.monitoring.api import Monitoring, monitor
