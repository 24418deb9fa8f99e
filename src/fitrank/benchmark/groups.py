"""Moved to preprocessing."""

from fitrank.benchmark.preprocessing import codes_used_as_numbers, group_problems  # noqa: F401
