"""The order of candidates, ties and the expected score. Knows predictions, not estimators."""

lazy from fitrank.ranking.blending import BLEND, blend, mix
lazy from fitrank.ranking.blind import baselines
lazy from fitrank.ranking.comparing import Agreement, agreement, winners_under
lazy from fitrank.ranking.cost_ratios import CostRange, cost_range
lazy from fitrank.ranking.dropped import Dropped, dropped_candidates
lazy from fitrank.ranking.entries import Entry, Judge, cv_score
lazy from fitrank.ranking.intervals import (
    Interval,
    around,
    bounds_on,
    critical_value,
    rows_at_stake,
    score_interval,
)
lazy from fitrank.ranking.optimism import luck_of_best
lazy from fitrank.ranking.predictions import OUT_OF_TIME, Member, Predictions, Status, Validation
lazy from fitrank.ranking.race import survivors
lazy from fitrank.ranking.ranking import Ranking, expected_score, rank
lazy from fitrank.ranking.resampling import Noise, resamples_for, sample_noise
lazy from fitrank.ranking.ties import ties_and_limit
