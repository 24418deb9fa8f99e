"""The command line."""

lazy from fitrank.cli.main import app, invoke
