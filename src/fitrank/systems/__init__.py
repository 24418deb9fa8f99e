"""Scoring and ranking the outputs of any systems, with the metrics of their field."""

lazy from fitrank.systems.api import compare, interval, make_sources, score
lazy from fitrank.systems.leaderboard import Leaderboard, rank_systems
lazy from fitrank.systems.saving import save
