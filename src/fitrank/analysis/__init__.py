"""What a model gets wrong, for which rows, and which columns move it."""

lazy from fitrank.analysis.columns import ColumnEffect, effort, explain_columns
lazy from fitrank.analysis.dividing import greatest
lazy from fitrank.analysis.mistakes import (
    Errors,
    Stops,
    cell_prices,
    class_rates,
    confusion,
    pooled,
    threshold_stops,
)
lazy from fitrank.analysis.parameters import parameter_scores
lazy from fitrank.analysis.slices import FEWEST_ROWS, RATES, Slice, slice_scores, slices_frame
