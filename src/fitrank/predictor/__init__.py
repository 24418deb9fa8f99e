"""The fitted model: predictions, intervals, contributions, and its file."""

lazy from fitrank.predictor.card import FITTED_AGAIN, Card
lazy from fitrank.predictor.doubts import Doubt
lazy from fitrank.predictor.estimator import Estimator, load_model
lazy from fitrank.predictor.integrity import (
    FORMAT,
    METADATA,
    adapter,
    check_files,
    checksums,
    read_metadata,
    refusing_damage,
)
lazy from fitrank.predictor.intervals import Intervals, fit_intervals
lazy from fitrank.predictor.model import Model
lazy from fitrank.predictor.model_file import MODEL_FILE, open_model
lazy from fitrank.predictor.predicting import Extras, are_predictions, predicted_pieces
lazy from fitrank.predictor.refusals import Refused
lazy from fitrank.predictor.saved import Saved
lazy from fitrank.predictor.upgrades import versions
