"""From typed columns to what a model takes. Transforming needs NumPy alone."""

lazy from fitrank.models.preprocessing.bases import Relevance, Splines
lazy from fitrank.models.preprocessing.clock import find_clock
lazy from fitrank.models.preprocessing.encoder import Encoder, from_numbering
lazy from fitrank.models.preprocessing.forms import Form, automatic
lazy from fitrank.models.preprocessing.imputing import ONE_HOT_CATEGORIES
lazy from fitrank.models.preprocessing.naive_forecast import FORECASTS, Forecast
lazy from fitrank.models.preprocessing.positions import placed
lazy from fitrank.models.preprocessing.ratios import N_PAIRS
lazy from fitrank.models.preprocessing.step import (
    STEP_MODULES,
    Sources,
    Step,
    Steps,
    as_numbers,
    as_values,
    restore,
)
lazy from fitrank.models.preprocessing.words import flags_for
