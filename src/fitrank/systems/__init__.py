"""Scoring and ranking any systems' outputs, and saved models, with the metrics of their field."""

lazy from fitrank.systems.api import compare, interval, make_sources, score
lazy from fitrank.systems.leaderboard import Leaderboard, rank_systems
lazy from fitrank.systems.models import compare_models, rank_models
lazy from fitrank.systems.saving import save
lazy from fitrank.systems.sources import system_names
lazy from fitrank.systems.summary import cells, sentences
