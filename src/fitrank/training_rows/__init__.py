"""What a saved model remembers of its training rows. It is stored as JSON, and holds no row."""

lazy from fitrank.training_rows.expected import (
    Expectations,
    Expected,
    Signal,
    SignalProfile,
    expectations,
    metric_of_model,
)
lazy from fitrank.training_rows.hashes import RowHashes, hash_rows, row_hashes
lazy from fitrank.training_rows.novelty import Novelty, unseen
lazy from fitrank.training_rows.parts import DATE, HOUR, WEEKDAY, WORDS, days, gaps, part_of
lazy from fitrank.training_rows.profile import Profile, mean_of, profile_columns
