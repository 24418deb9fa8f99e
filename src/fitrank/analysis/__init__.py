"""Importance, slices, mistakes, and the profile of the training rows."""

lazy from fitrank.analysis.effects import ColumnEffect, explain_columns
lazy from fitrank.analysis.expectations import Expectations, Expected, Habit, Signal, habits
lazy from fitrank.analysis.importance import effort
lazy from fitrank.analysis.mistakes import (
    Errors,
    Stops,
    cell_prices,
    class_rates,
    confusion,
    pooled,
    threshold_stops,
)
lazy from fitrank.analysis.novelty import Novelty, rows, unseen
lazy from fitrank.analysis.parameters import parameter_scores
lazy from fitrank.analysis.profile import MOST_ROWS, Profile, cut_in_words, mean_of, profile_column
lazy from fitrank.analysis.slices import (
    FEWEST_ROWS,
    RATES,
    Slice,
    divide,
    flagged_class,
    slice_scores,
    slices_frame,
)
